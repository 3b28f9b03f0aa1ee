# The real planner and engine against a simulated world, and the timing of plans that the benchmarks report.

add_executable(sim EXCLUDE_FROM_ALL scheduler.cpp world.cpp eras.cpp agents.cpp kubernetes.cpp machines.cpp ports.cpp
  driver.cpp sim_test.cpp intents_test.cpp rules_test.cpp)
target_link_libraries(sim PRIVATE slipway_engine slipway_spec dep::gtest)

add_executable(plan_timing EXCLUDE_FROM_ALL plan_timing.cpp)
target_link_libraries(plan_timing PRIVATE slipway_plan)

foreach(program sim plan_timing)
  target_include_directories(${program} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ../unit)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(unit ${program})
endforeach()

set(patience 900)
set(sample "")
if(SANITIZE)
  # It is many times slower there, and a sample takes the same paths.
  set(patience 3600)
  set(sample STRIDE=17 SEEDS=1-10)
endif()
# In halves, since it is most of the unit tests' time.
foreach(half 0 1)
  add_test(NAME sim_Crashes_${half} COMMAND sim --gtest_brief=1 --gtest_filter=Crashes.*:Every/Intents.*)
  set_tests_properties(sim_Crashes_${half} PROPERTIES TIMEOUT ${patience} COST 100 ENVIRONMENT "GTEST_TOTAL_SHARDS=2;GTEST_SHARD_INDEX=${half};${sample}")
endforeach()
foreach(suite Creation Replacing Rules Seeds)
  add_test(NAME sim_${suite} COMMAND sim --gtest_brief=1 --gtest_filter=${suite}.*)
  set_tests_properties(sim_${suite} PROPERTIES TIMEOUT ${patience} ENVIRONMENT "${sample}")
endforeach()

# The small program inside the pause and probe images. It is embedded in slipway, so that no source has to supply it.
slipway_layer(pod USES base os)
if(SANITIZE)
  # Its images have no libraries, so it is the release build's.
  add_custom_target(slipway-pod COMMAND ${CMAKE_COMMAND} -E copy_if_different ${PROJECT_SOURCE_DIR}/build/slipway-pod ${CMAKE_BINARY_DIR}
    BYPRODUCTS ${CMAKE_BINARY_DIR}/slipway-pod)
else()
  add_executable(slipway-pod main.cpp)
  target_link_libraries(slipway-pod PRIVATE slipway_pod)
  target_link_options(slipway-pod PRIVATE -s)
endif()

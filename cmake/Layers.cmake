# Declares NAME as headers that are parsed once, for the targets that reuse them. clang-tidy reads each file without
# them, so that a missing include shows there.
function(precompiled_headers name)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  foreach(header algorithm chrono filesystem functional map mutex optional set thread variant fmt/core.h nlohmann/json.hpp ${ARGN})
    target_precompile_headers(${name} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
  endforeach()
endfunction()

precompiled_headers(common_headers)

# One target a folder of src/. USES names the folders whose headers it may include: scripts/check_layers.py holds the
# sources to that. LIBS names outside libraries. A main.cpp is left for the folder's own executable.
function(slipway_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 LAYER "" "" "USES;LIBS")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  list(TRANSFORM LAYER_USES PREPEND slipway_)
  if(sources)
    add_library(slipway_${name} STATIC ${sources})
    target_include_directories(slipway_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(slipway_${name} PUBLIC ${LAYER_USES} PRIVATE ${LAYER_LIBS})
    target_precompile_headers(slipway_${name} REUSE_FROM common_headers)
  else()
    add_library(slipway_${name} INTERFACE)
    target_link_libraries(slipway_${name} INTERFACE ${LAYER_USES})
  endif()
endfunction()

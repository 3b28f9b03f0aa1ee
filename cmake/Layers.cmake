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

# Eight sources at a time, since each would instantiate much the same templates. clang-tidy still reads each by itself.
function(compile_together target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 8)
  foreach(source IN LISTS ARGN)
    # Its neighbours would try to instantiate the codec for types whose fields are listed elsewhere.
    file(STRINGS ${source} lists_fields REGEX "^#include \"core/codec/.*fields\\.h\"")
    if(lists_fields)
      set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
  endforeach()
endfunction()

# One target for each layer: a folder under src/ with a CMakeLists.txt. USES names the layers whose headers it may include: scripts/check_layers.py holds the
# sources to that. LIBS names outside libraries. A main.cpp is left for the folder's own executable.
# APART compiles each source by itself, for a folder whose files use the same names for things of their own.
function(slipway_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 LAYER APART "" "USES;LIBS")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  list(TRANSFORM LAYER_USES PREPEND slipway_)
  if(sources)
    add_library(slipway_${name} STATIC ${sources})
    target_include_directories(slipway_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(slipway_${name} PUBLIC ${LAYER_USES} PRIVATE ${LAYER_LIBS})
    target_precompile_headers(slipway_${name} REUSE_FROM common_headers)
    if(NOT LAYER_APART)
      compile_together(slipway_${name} ${sources})
    endif()
  else()
    add_library(slipway_${name} INTERFACE)
    target_link_libraries(slipway_${name} INTERFACE ${LAYER_USES})
  endif()
endfunction()

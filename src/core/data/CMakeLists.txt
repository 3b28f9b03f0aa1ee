slipway_layer(data USES base)

# Each file under manifests/, catalog/, clouds/ and web/, and the pod program, goes into the binary under its name.
file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  ${PROJECT_SOURCE_DIR}/manifests/* ${PROJECT_SOURCE_DIR}/catalog/* ${PROJECT_SOURCE_DIR}/clouds/*.tf
  ${PROJECT_SOURCE_DIR}/web/*)
list(TRANSFORM names PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE paths)
if(EXISTS ${PROJECT_SOURCE_DIR}/src/node/pod/CMakeLists.txt)
  list(APPEND names bin/slipway-pod)
  list(APPEND paths ${CMAKE_BINARY_DIR}/slipway-pod)
  add_dependencies(slipway_data slipway-pod)
endif()

set(bytes ".section .rodata\n")
set(table ".section .data.rel.ro\n.balign 8\n.globl slipway_embedded_files\nslipway_embedded_files:\n")
set(n 0)
foreach(name path IN ZIP_LISTS names paths)
  math(EXPR n "${n} + 1")
  string(APPEND bytes "name${n}: .asciz \"${name}\"\nbegin${n}: .incbin \"${path}\"\nend${n}:\n")
  string(APPEND table ".quad name${n}, begin${n}, end${n}\n")
endforeach()
file(CONFIGURE OUTPUT embedded.S CONTENT "${bytes}${table}.quad 0, 0, 0\n.section .note.GNU-stack,\"\",%progbits\n")
target_sources(slipway_data PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded.S)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/embedded.S PROPERTIES OBJECT_DEPENDS "${paths}")

slipway_layer(cli APART USES base model data codec spec plan ports engine os http pki store assets host roster backup addons import app server)
add_executable(slipway main.cpp)
target_link_libraries(slipway PRIVATE slipway_cli)
# It is copied to every host, and its symbols would be a quarter of it. RelWithDebInfo keeps them.
target_link_options(slipway PRIVATE $<$<CONFIG:MinSizeRel>:-s>)
if(NOT SANITIZE)
  # An agent's memory is mostly this file, which the kernel maps 64 KiB at a time. Aligned to that, a fault maps one
  # piece and not two. And the initializers, which run in every process, do not bring in the code around them.
  target_link_options(slipway PRIVATE LINKER:-z,max-page-size=65536 $<$<BOOL:${MOLD}>:LINKER:-z,keep-text-section-prefix>)
endif()

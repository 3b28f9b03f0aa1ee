# Compiler and linker settings for every target.

find_program(CCACHE ccache)
if(CCACHE)
  # Relative paths let two checkouts share one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${CMAKE_SOURCE_DIR} ${CCACHE})
endif()

find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()

# Designated initializers that leave fields at their defaults are the house style.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Werror;-Wno-missing-field-initializers>")
add_compile_options(-ffunction-sections -fdata-sections -fstack-protector-strong)
add_link_options(-static -Wl,--gc-sections -Wl,-z,noexecstack)

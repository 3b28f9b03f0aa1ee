# Compiler and linker settings for every target.

find_program(CCACHE ccache)
if(CCACHE)
  # Relative paths let two checkouts share one cache. The sloppiness is what ccache asks of precompiled headers.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${CMAKE_SOURCE_DIR}
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
endif()

find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()

# Designated initializers that leave fields at their defaults are the house style.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Werror;-Wno-missing-field-initializers>")
add_compile_options(-ffunction-sections -fdata-sections -fstack-protector-strong)
add_link_options(-Wl,--gc-sections -Wl,-z,noexecstack)

# A sanitizer's runtime cannot be linked statically. A target that needs such a runtime by itself sets DYNAMIC.
set(SANITIZE "" CACHE STRING "What -fsanitize= takes; it needs clang")
if(SANITIZE)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${SANITIZE};-fno-sanitize-recover=all;-Wno-error>")
  # ccache can then reuse a precompiled header.
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:SHELL:-Xclang -fno-pch-timestamp>")
  add_link_options(-fsanitize=${SANITIZE})
else()
  add_link_options("$<$<NOT:$<BOOL:$<TARGET_PROPERTY:DYNAMIC>>>:-static>")
endif()

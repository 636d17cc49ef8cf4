set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Most of an idle Engine's memory is its code, and most of a short request is spent fetching that code, so small
# code is what serves it best.
set(CMAKE_CXX_FLAGS_RELEASE "-Os -DNDEBUG")
set(CMAKE_EXE_LINKER_FLAGS_RELEASE "-Wl,--icf=safe,-z,pack-relative-relocs,-z,keep-text-section-prefix")
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
# Line tables are enough for stack traces, and build faster than full debug information.
set(CMAKE_CXX_FLAGS_DEBUG "-gline-tables-only -D_GLIBCXX_ASSERTIONS")

add_compile_options(-ffunction-sections -fdata-sections -fstack-protector-strong)
add_link_options(-fuse-ld=lld LINKER:--as-needed LINKER:--gc-sections)

find_program(CCACHE ccache)
if(CCACHE)
  # Without these settings ccache cannot cache a file that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
      CCACHE_DEPEND=1 ${CCACHE})
  set(CMAKE_C_COMPILER_LAUNCHER ${CCACHE})
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:SHELL:-Xclang -fno-pch-timestamp>")
endif()

add_library(engine_warnings INTERFACE)
target_compile_options(engine_warnings INTERFACE -Wall -Wextra -Wpedantic -Wshadow -Wimplicit-fallthrough -Werror
                       -Wno-missing-field-initializers)

add_library(engine_sanitizers INTERFACE)
if(ENGINE_SANITIZE)
  target_compile_options(engine_sanitizers INTERFACE -fsanitize=${ENGINE_SANITIZE} -fno-sanitize-recover=all)
  target_link_options(engine_sanitizers INTERFACE -fsanitize=${ENGINE_SANITIZE})
endif()

# The sandbox's programs are never sanitized, so their parsers are compiled again. documents.cpp stands in for
# document.cpp.
pkg_check_modules(expat REQUIRED IMPORTED_TARGET expat)
pkg_check_modules(zip REQUIRED IMPORTED_TARGET libzip)
set(helper ${PROJECT_SOURCE_DIR}/src/sandbox/helper)
file(GLOB_RECURSE readers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/documents/extractor/*.cpp)
list(FILTER readers EXCLUDE REGEX "/(document|formats|main|pdf)\\.cpp$")
add_library(sandboxed_parsers STATIC ${readers} ${helper}/git/plain_settings.cpp ${helper}/text_encoding.cpp)
target_link_libraries(sandboxed_parsers PUBLIC engine_sandbox PkgConfig::expat PkgConfig::zip)
target_precompile_headers(sandboxed_parsers REUSE_FROM engine_pch)
engine_unity_build(sandboxed_parsers)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(engine-fuzz ${sources})
target_include_directories(engine-fuzz PRIVATE ../unit)
target_link_libraries(engine-fuzz PRIVATE engine_replay engine_server engine_memory engine_observability sandboxed_parsers)
target_link_options(engine-fuzz PRIVATE -fsanitize=fuzzer)
target_precompile_headers(engine-fuzz REUSE_FROM engine_pch)
engine_unity_build(engine-fuzz)

# A corpus holds a parser's seeds and every input that once broke it. These tests run each once.
file(GLOB parsers RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/corpus CONFIGURE_DEPENDS corpus/*)
foreach(parser IN LISTS parsers)
  file(GLOB inputs CONFIGURE_DEPENDS corpus/${parser}/*)
  add_test(NAME corpus_${parser} COMMAND engine-fuzz ${inputs})
  set_tests_properties(corpus_${parser} PROPERTIES ENVIRONMENT FUZZ_PARSER=${parser} TIMEOUT 600)
endforeach()

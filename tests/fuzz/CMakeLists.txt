file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(engine-fuzz ${sources})
target_include_directories(engine-fuzz PRIVATE ../unit)
target_link_libraries(engine-fuzz PRIVATE engine_connectors engine_llm engine_memory engine_observability engine_shell)
target_link_options(engine-fuzz PRIVATE -fsanitize=fuzzer)
target_precompile_headers(engine-fuzz REUSE_FROM engine_pch)

# A corpus holds a parser's seeds and every input that once broke it. These tests run each once.
file(GLOB parsers RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/corpus CONFIGURE_DEPENDS corpus/*)
foreach(parser IN LISTS parsers)
  file(GLOB inputs CONFIGURE_DEPENDS corpus/${parser}/*)
  add_test(NAME corpus_${parser} COMMAND engine-fuzz ${inputs})
  set_tests_properties(corpus_${parser} PROPERTIES ENVIRONMENT FUZZ_PARSER=${parser} TIMEOUT 600)
endforeach()

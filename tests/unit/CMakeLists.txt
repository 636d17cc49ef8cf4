find_package(GTest REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)

engine_precompiled(engine_test_pch ${ENGINE_PRECOMPILED_HEADERS} <gmock/gmock.h> <gtest/gtest.h>)
target_link_libraries(engine_test_pch PRIVATE GTest::gmock_main)

# One program per module: tests/unit/MODULE/*.cpp becomes MODULE_tests.
file(GLOB folders RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *)
foreach(module IN LISTS folders)
  if(NOT TARGET engine_${module})
    continue()
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${module}/*.cpp)
  add_executable(${module}_tests ${sources})
  target_include_directories(${module}_tests PRIVATE .)
  target_link_libraries(${module}_tests PRIVATE engine_${module} GTest::gmock_main ${RAPIDCHECK_LIBRARY})
  # RapidCheck's templates use std::aligned_storage, which Debian 13's standard library deprecates.
  target_compile_options(${module}_tests PRIVATE -Wno-deprecated-declarations)
  target_precompile_headers(${module}_tests REUSE_FROM engine_test_pch)
  add_test(NAME ${module} COMMAND ${module}_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${module} PROPERTIES ENVIRONMENT RC_PARAMS=seed=1 TIMEOUT 600)
endforeach()

# These tests read the stock model table.
target_link_libraries(llm_tests PRIVATE engine_catalog)

# The simulation crashes the loop from SQLite's commit hook, and has the real hooks and outcomes.
target_link_libraries(agent_tests PRIVATE SQLite::SQLite3 engine_hooks engine_outcomes)

# One of these compares the blank brain with what the migrations make.
add_dependencies(brain_tests blank_brain)

find_package(GTest REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)

engine_precompiled(engine_test_pch ${ENGINE_PRECOMPILED_HEADERS} <gmock/gmock.h> <gtest/gtest.h>)
target_link_libraries(engine_test_pch PRIVATE GTest::gmock_main)

# One program per room: tests/unit/ROOM/*.cpp becomes ROOM_tests.
file(GLOB folders RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *)
foreach(room IN LISTS folders)
  if(NOT TARGET engine_${room})
    continue()
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${room}/*.cpp)
  add_executable(${room}_tests ${sources})
  target_include_directories(${room}_tests PRIVATE .)
  target_link_libraries(${room}_tests PRIVATE engine_${room} GTest::gmock_main ${RAPIDCHECK_LIBRARY})
  target_precompile_headers(${room}_tests REUSE_FROM engine_test_pch)
  add_test(NAME ${room} COMMAND ${room}_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${room} PROPERTIES ENVIRONMENT RC_PARAMS=seed=1 TIMEOUT 600)
endforeach()

# These tests read the stock model table.
target_link_libraries(llm_tests PRIVATE engine_catalog)

# The simulation crashes the loop from SQLite's commit hook.
target_link_libraries(agent_tests PRIVATE SQLite::SQLite3)

cmake_minimum_required(VERSION 3.25)
project(engine VERSION 0.1.0 LANGUAGES C CXX)

option(ENGINE_TESTS "Build the unit tests" OFF)
set(ENGINE_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Curl.cmake)
include(cmake/Modules.cmake)

file(GLOB modules CONFIGURE_DEPENDS src/*/CMakeLists.txt)
foreach(module IN LISTS modules)
  cmake_path(GET module PARENT_PATH folder)
  add_subdirectory(${folder})
  cmake_path(GET folder FILENAME name)
  if(NOT name MATCHES "^(app|cli)$")
    list(APPEND wired engine_${name})
  endif()
endforeach()
# app/ wires every module, so a new one needs no listing.
target_link_libraries(engine_app PUBLIC ${wired})

include(cmake/Packaging.cmake)

if(ENGINE_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
  add_subdirectory(tests/conformance)
  add_subdirectory(tests/faulty_vfs)
  add_subdirectory(tests/fuzz)
endif()

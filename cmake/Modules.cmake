# Everything of ours compiles with the same options, so that one precompiled header serves all of it.
add_library(engine_common INTERFACE)
target_include_directories(engine_common INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(engine_common INTERFACE BOOST_ASIO_SEPARATE_COMPILATION BOOST_ASIO_NO_DEPRECATED
                           BOOST_ASIO_NO_TS_EXECUTORS)
target_link_libraries(engine_common INTERFACE engine_warnings engine_sanitizers Boost::json Boost::url fmt::fmt
                      PkgConfig::re2 PkgConfig::utf8proc Threads::Threads)

set(ENGINE_PRECOMPILED_HEADERS
    <algorithm> <chrono> <expected> <filesystem> <functional> <map> <memory> <optional> <ranges> <set> <span>
    <stop_token> <string> <unordered_map> <variant> <vector>
    <boost/asio/awaitable.hpp> <boost/describe.hpp> <boost/json.hpp> <fmt/format.h>)
# A release builds a tenth sooner with these too. Other builds leave them out, to find missing includes.
if(CMAKE_BUILD_TYPE STREQUAL Release)
  list(APPEND ENGINE_PRECOMPILED_HEADERS <fmt/ranges.h> <re2/re2.h> <base/async.hpp> <types/event.hpp>)
endif()

# engine_precompiled(NAME HEADER...): a target whose precompiled header others reuse.
function(engine_precompiled name)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE engine_common)
  target_precompile_headers(${name} PRIVATE ${ARGN})
endfunction()
engine_precompiled(engine_pch ${ENGINE_PRECOMPILED_HEADERS})

# engine_unity_build(TARGET): compiles the target's sources one folder at a time. Most of the time that a file takes goes to
# templates which its neighbours need too, so this is several times faster. It makes a folder's files share their anonymous
# namespace. CMake leaves out a file that has options of its own.
function(engine_unity_build target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# engine_module(NAME [USES module...] [LINKS library...] [EXCEPT regex]): the library engine_NAME, made of every
# .cpp file in the calling folder and below, except those whose path matches EXCEPT.
function(engine_module name)
  cmake_parse_arguments(MODULE "" "EXCEPT" "USES;LINKS" ${ARGN})
  file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cpp)
  if(MODULE_EXCEPT)
    list(FILTER sources EXCLUDE REGEX ${MODULE_EXCEPT})
  endif()
  list(TRANSFORM MODULE_USES PREPEND engine_)
  add_library(engine_${name} STATIC ${sources})
  target_link_libraries(engine_${name} PUBLIC engine_common ${MODULE_USES} PRIVATE ${MODULE_LINKS})
  target_precompile_headers(engine_${name} REUSE_FROM engine_pch)
  engine_unity_build(engine_${name})
endfunction()

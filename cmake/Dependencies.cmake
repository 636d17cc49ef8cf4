# Each shared library adds to start-up and to idle memory. Boost and yaml-cpp are mostly compiled in from their
# headers anyway, so the rest of them is linked in too.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 REQUIRED COMPONENTS json url)
find_package(fmt REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_library(YAML_LIBRARY NAMES libyaml-cpp.a yaml-cpp REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

# What Debian lacks comes from its makers' npm packages, locked in deps/build.
set(ENGINE_NPM_SOURCES ${PROJECT_SOURCE_DIR}/deps/build/node_modules)
if(NOT EXISTS ${ENGINE_NPM_SOURCES}/tree-sitter)
  message(FATAL_ERROR "The locked npm sources are missing: run scripts/install-deps")
endif()

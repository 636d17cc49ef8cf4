# A program of its own, so that nothing else loads its libraries. It runs in the sandbox, so it is never
# sanitized.
pkg_check_modules(expat REQUIRED IMPORTED_TARGET expat)
pkg_check_modules(zip REQUIRED IMPORTED_TARGET libzip)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
set(helper ${PROJECT_SOURCE_DIR}/src/sandbox/helper)
add_executable(engine-document ${sources} ${helper}/file_version.cpp ${helper}/system.cpp
                               ${helper}/target_file.cpp ${helper}/text_encoding.cpp)
target_include_directories(engine-document PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(engine-document PRIVATE engine_warnings Boost::json fmt::fmt PkgConfig::expat
                      PkgConfig::re2 PkgConfig::utf8proc PkgConfig::zip)
engine_unity_build(engine-document)

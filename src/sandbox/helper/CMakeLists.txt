# Static, so that it starts in a fraction of a millisecond and needs no library mounted. Never sanitized: the
# sanitizers' run-time support does not work under its limits.

# What this helper and engine-checkpoint share.
file(GLOB shared CONFIGURE_DEPENDS copies/*.cpp ../writes/*.cpp)
add_library(engine_copies STATIC ${shared})
target_include_directories(engine_copies PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(engine_copies PUBLIC engine_warnings PRIVATE -l:libcrypto.a -l:libz.a)

file(GLOB sources CONFIGURE_DEPENDS *.cpp git/*.cpp)
add_executable(engine-sandbox ${sources})
target_link_libraries(engine-sandbox PRIVATE engine_copies)
target_link_options(engine-sandbox PRIVATE -static)
# Debian 12's dtl has a member function that does not compile, and that nothing here calls.
set_source_files_properties(unified_diff.cpp PROPERTIES COMPILE_OPTIONS
                            "-fdelayed-template-parsing;-Wno-delayed-template-parsing-in-cxx20")
engine_unity_build(engine_copies)
engine_unity_build(engine-sandbox)

# It runs in the sandbox, so like the sandbox's helper it is static and never sanitized.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(engine-checkpoint ${sources} ../../sandbox/helper/git/layout.cpp ../../sandbox/helper/git/settings.cpp)
target_link_libraries(engine-checkpoint PRIVATE engine_copies)
target_link_options(engine-checkpoint PRIVATE -static)
engine_unity_build(engine-checkpoint)

add_subdirectory(helper)

pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)
engine_module(sandbox USES base net security types LINKS PkgConfig::seccomp EXCEPT "^helper/")
target_sources(engine_sandbox PRIVATE helper/file_version.cpp helper/git/layout.cpp helper/git/settings.cpp
                                      helper/path_set.cpp helper/plan.cpp helper/system.cpp)
engine_unity_build(engine_sandbox)
add_dependencies(engine_sandbox engine-sandbox)

pkg_check_modules(gumbo REQUIRED IMPORTED_TARGET gumbo)
engine_module(builtins USES documents tools sandbox shell security journal net vault LINKS PkgConfig::gumbo)

pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
engine_module(observability USES brain security LINKS PkgConfig::prometheus SQLite::SQLite3)

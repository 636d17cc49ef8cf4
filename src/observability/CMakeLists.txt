pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
find_path(protozero_folder protozero/pbf_writer.hpp REQUIRED)
engine_module(observability USES brain net security LINKS PkgConfig::prometheus SQLite::SQLite3)

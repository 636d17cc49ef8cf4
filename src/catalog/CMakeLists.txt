engine_module(catalog USES net security types LINKS PkgConfig::yaml)

engine_module(catalog USES security types LINKS PkgConfig::yaml)

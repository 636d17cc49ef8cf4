engine_room(catalog USES security types LINKS PkgConfig::yaml)

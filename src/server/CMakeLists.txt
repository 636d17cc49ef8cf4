engine_room(server USES agent builtins connectors learning memory observability recall rewind skills workspace
            LINKS OpenSSL::Crypto PkgConfig::yaml)

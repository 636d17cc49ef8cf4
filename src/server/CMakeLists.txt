engine_module(server USES builtins service skills
            LINKS OpenSSL::Crypto ${YAML_LIBRARY})

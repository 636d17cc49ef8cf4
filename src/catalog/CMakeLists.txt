engine_module(catalog USES net security types LINKS ${YAML_LIBRARY})

engine_module(types USES base)

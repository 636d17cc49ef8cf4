engine_module(outcomes USES agent builtins)

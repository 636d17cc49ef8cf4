engine_module(hooks USES agent builtins vault)

engine_module(instructions USES agent permissions)

engine_module(instructions USES agent connectors permissions)

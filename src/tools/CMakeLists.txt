engine_module(tools USES permissions types)

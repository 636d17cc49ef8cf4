engine_module(rewind USES agent memory permissions workspace)

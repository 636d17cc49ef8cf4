engine_module(planning USES agent memory recall)

engine_module(app)

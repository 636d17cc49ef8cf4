engine_module(app USES builtins images instructions observability planning server withholding)

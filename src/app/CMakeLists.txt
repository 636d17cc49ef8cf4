engine_room(app USES builtins images instructions observability planning server withholding)

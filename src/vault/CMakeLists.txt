engine_module(vault USES brain sandbox security)

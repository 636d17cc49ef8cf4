engine_module(journal USES brain security)

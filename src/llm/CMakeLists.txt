engine_module(llm USES brain net security)

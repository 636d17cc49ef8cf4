engine_module(learning USES agent journal llm memory)

engine_module(agent USES catalog journal llm tools)

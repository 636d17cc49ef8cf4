engine_room(agent USES catalog journal llm tools)

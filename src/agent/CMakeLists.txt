engine_room(agent USES catalog journal llm memory observability sandbox skills tools workspace)

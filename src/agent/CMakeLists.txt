engine_room(agent USES catalog journal llm memory observability skills tools workspace)

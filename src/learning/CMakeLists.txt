engine_room(learning USES agent journal llm memory)

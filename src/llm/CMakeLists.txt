engine_room(llm USES brain net security)

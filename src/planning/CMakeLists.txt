engine_room(planning USES agent memory recall)

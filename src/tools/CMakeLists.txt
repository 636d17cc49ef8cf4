engine_room(tools USES permissions types)

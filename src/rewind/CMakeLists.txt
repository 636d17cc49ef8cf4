engine_room(rewind USES agent memory permissions workspace)

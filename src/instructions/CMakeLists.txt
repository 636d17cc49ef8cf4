engine_room(instructions USES agent permissions)

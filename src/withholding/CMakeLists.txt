engine_room(withholding USES agent permissions)

engine_room(images USES agent sandbox)

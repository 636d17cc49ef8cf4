engine_room(recall USES agent memory observability rewind sandbox)

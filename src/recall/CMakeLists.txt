engine_module(recall USES agent memory observability rewind sandbox)

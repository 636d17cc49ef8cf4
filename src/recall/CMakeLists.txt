engine_module(recall USES agent attachments memory observability rewind sandbox)

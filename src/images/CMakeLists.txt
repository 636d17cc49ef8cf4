engine_module(images USES agent sandbox)

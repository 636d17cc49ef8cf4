engine_module(webhooks USES brain net security types)

engine_module(service USES attachments agent connectors hooks learning recall rewind webhooks)

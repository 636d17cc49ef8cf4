engine_module(service USES agent connectors hooks learning recall rewind)

engine_module(service USES agent connectors learning recall rewind)

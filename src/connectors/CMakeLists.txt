engine_module(connectors USES brain net sandbox security tools LINKS OpenSSL::SSL)

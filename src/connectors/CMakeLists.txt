engine_module(connectors USES catalog brain net sandbox security tools LINKS OpenSSL::SSL)

engine_module(net USES base LINKS engine_curl OpenSSL::SSL)

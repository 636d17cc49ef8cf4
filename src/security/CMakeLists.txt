engine_module(security USES base LINKS OpenSSL::Crypto)

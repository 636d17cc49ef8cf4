engine_module(net USES base LINKS CURL::libcurl OpenSSL::SSL)

#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <openssl/types.h>

namespace engine::net {

/// A server's certificate and key.
using TlsIdentity = std::shared_ptr<SSL_CTX>;

/// A new authority, whose key exists only in this object. Its members throw if OpenSSL fails.
class CertificateAuthority {
 public:
  CertificateAuthority();

  /// Its own certificate, as PEM.
  [[nodiscard]] std::string certificate() const;
  /// `host` is a name or an address, as in a URL.
  [[nodiscard]] TlsIdentity issue(std::string_view host) const;

 private:
  std::shared_ptr<EVP_PKEY> key_;
  std::shared_ptr<X509> certificate_;
};

}  // namespace engine::net

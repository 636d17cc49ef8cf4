#pragma once

#include <optional>

#include "base/files.hpp"
#include "net/certificate_authority.hpp"
#include "sandbox/launch.hpp"

namespace engine::sandbox {

/// Lets the proxy end a command's TLS for the hosts of a secret. It does nothing until it is first used.
class Trust {
 public:
  /// `folder` is its own. `extra_bundle` is the Engine's SSL_CERT_FILE, if it has one.
  Trust(fs::path folder, fs::path extra_bundle)
      : folder_(std::move(folder)), extra_bundle_(std::move(extra_bundle)) {}

  /// Has the program trust the authority, beside all that the system and the Engine trust.
  Result<> extend_to(Launch& launch);
  /// Call it after `extend_to`.
  [[nodiscard]] net::TlsIdentity identity_of(std::string_view host) const {
    return authority_.value().issue(host);
  }

  [[nodiscard]] const fs::path& folder() const { return folder_; }

 private:
  fs::path folder_;
  fs::path extra_bundle_;
  std::optional<net::CertificateAuthority> authority_;
};

}  // namespace engine::sandbox

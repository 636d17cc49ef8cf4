#pragma once

// vault/ exists so that a command or an HTTP call can use a token that no model, sandbox or client can read.
// It stores each one encrypted, together with the hosts that it may go to.

#include <map>
#include <string>
#include <vector>

#include "brain/database.hpp"
#include "net/http_message.hpp"
#include "sandbox/network/secret_swap.hpp"
#include "security/fernet.hpp"
#include "security/secrets.hpp"

namespace engine::vault {

/// All that may be known of a secret.
struct SecretInfo {
  std::string name;
  std::vector<std::string> hosts;
  Time updated_at;
  /// None of the encryption keys opens it, so it cannot be used until it is stored again.
  bool is_locked = false;
};

/// Whether a secret could have that name and those hosts.
Result<> check_binding(std::string_view name, const std::vector<std::string>& hosts);

class Vault : public sandbox::SecretSource {
 public:
  /// Each value is added to `masked`, and stays there even if the secret is deleted.
  Vault(brain::Database& database, security::Fernet fernet, security::Secrets& masked, const Clock& clock);

  /// Creates or replaces. No error quotes the value.
  Result<SecretInfo> put(const std::string& name, std::string_view value,
                         const std::vector<std::string>& hosts);
  Result<> remove(const std::string& name);
  [[nodiscard]] std::vector<SecretInfo> list() const;

  [[nodiscard]] const sandbox::BoundSecrets& bound() const override { return bound_; }

 private:
  void bind(const std::string& name, std::string value, const std::vector<std::string>& hosts);

  brain::Database& database_;
  security::Fernet fernet_;
  security::Secrets& masked_;
  const Clock& clock_;
  sandbox::BoundSecrets bound_;
};

/// Replaces each `${NAME}` in the headers with that secret's value, which must be bound to `url`, or else
/// with one of `variables`.
Result<net::HttpHeaders> fill_headers(const json::object& headers, const sandbox::BoundSecrets& secrets,
                                      const net::Url& url,
                                      const std::map<std::string, std::string>& variables = {});

}  // namespace engine::vault

#pragma once

#include <set>
#include <string>
#include <vector>

#include "security/secrets.hpp"
#include "server/http.hpp"
#include "server/key_set.hpp"

namespace engine::server {

/// The key or the token that a request carries.
std::optional<std::string> presented_key(const Request& request);

/// Checks the key of a request, in constant time.
class ApiKey {
 public:
  ApiKey(KeySet keys, const Clock& clock, security::Secrets& secrets)
      : keys_(std::move(keys)), clock_(clock), secrets_(secrets) {}

  /// Accepts the current key, and a retired one until its overlap ends.
  Result<> check(const Request& request);
  [[nodiscard]] bool has_current_key(const Request& request) const;
  [[nodiscard]] bool is_current(std::string_view digest) const;
  /// When the key of that digest stops being accepted. For an unknown one, that is long past.
  [[nodiscard]] Time valid_until(std::string_view digest) const;
  [[nodiscard]] std::vector<std::string> accepted_digests() const;

  /// Makes `digest` the current key, once that is on the disk. Returns when the overlap ends.
  Time rotate(brain::Database& database, std::string digest, Duration overlap);

 private:
  KeySet keys_;
  const Clock& clock_;
  security::Secrets& secrets_;
  /// The digests of the keys that `secrets_` has been given.
  std::set<std::string> masked_;
};

}  // namespace engine::server

#pragma once

#include <set>
#include <string>

#include "security/secrets.hpp"
#include "server/http.hpp"
#include "server/key_set.hpp"

namespace engine::server {

/// Checks the key of a request, in constant time.
class ApiKey {
 public:
  ApiKey(KeySet keys, const Clock& clock, security::Secrets& secrets)
      : keys_(std::move(keys)), clock_(clock), secrets_(secrets) {}

  /// Accepts the current key, and a retired one until its overlap ends.
  Result<> check(const Request& request);
  [[nodiscard]] bool has_current_key(const Request& request) const;
  [[nodiscard]] bool is_current(std::string_view digest) const;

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

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "brain/database.hpp"
#include "server/api_key.hpp"

namespace engine::server {

class Tokens;

/// What a token allows.
struct Terms {
  std::string task_id;
  std::vector<TokenScope> scopes;
  /// The fields of `POST /execute` that hold for each turn that it starts.
  json::value settings;
};

/// A token that a request has presented.
struct Grant : Terms {
  Time created_at;
  Time expires_at;
  /// Names its row.
  std::string digest;
  /// That of the API key which made it.
  std::string key_digest;
  const Tokens* issuer = nullptr;
};

struct NewToken {
  std::string token;
  Time expires_at;
};

/// Short-lived tokens for one task. The brain holds neither a token nor its settings in a form that can be
/// read without it. A token ends early if it is revoked, its task is deleted, or the key that made it stops
/// working. Any member may throw StorageError.
class Tokens {
 public:
  Tokens(brain::Database& database, const ApiKey& key, const Clock& clock)
      : database_(database), key_(key), clock_(clock) {}

  static bool looks_like_token(std::string_view credential);

  /// `request` is the one that asks for it, with the key.
  Result<NewToken> create(const Request& request, const Terms& terms, Duration lifetime);
  /// Returns how many were in force.
  int revoke(std::string_view task_id);

  [[nodiscard]] Result<Caller> authenticate(std::string_view token) const;
  /// Fails with `invalid_key` once the token has ended, for whatever reason.
  [[nodiscard]] Result<> check(const Grant& grant) const;
  [[nodiscard]] Duration time_left(const Grant& grant) const;

 private:
  brain::Database& database_;
  const ApiKey& key_;
  const Clock& clock_;
};

/// The error for a token that is not in force.
Error token_ended();

/// For a restored brain, whose tokens may have been revoked since the backup.
void revoke_all_tokens(brain::Database& database);

}  // namespace engine::server

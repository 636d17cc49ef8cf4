#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"
#include "base/error.hpp"

namespace engine::security {

/// Authenticated encryption in the Fernet format. The newest key encrypts and any key decrypts.
class Fernet {
 public:
  /// 32 random bytes in base64url.
  static std::string generate_key();
  /// Takes one key or a comma-separated list, newest first. An error says which key is wrong and how, and
  /// never quotes it.
  static Result<Fernet> from_keys(std::string_view keys);

  [[nodiscard]] std::string encrypt(std::string_view plaintext, Time now) const;
  /// With a given 16-byte initialisation vector, which must never be used twice.
  [[nodiscard]] std::string encrypt(std::string_view plaintext, Time now, std::string_view iv) const;
  /// Fails if the token is damaged or none of the keys made it. Tokens do not expire.
  [[nodiscard]] Result<std::string> decrypt(std::string_view token) const;
  [[nodiscard]] bool has_older_keys() const { return keys_.size() > 1; }

 private:
  struct Key {
    std::string signing;
    std::string encryption;
  };

  explicit Fernet(std::vector<Key> keys) : keys_(std::move(keys)) {}

  std::vector<Key> keys_;
};

}  // namespace engine::security

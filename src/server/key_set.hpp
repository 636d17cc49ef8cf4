#pragma once

#include <optional>
#include <string>
#include <vector>

#include "brain/database.hpp"

namespace engine::server {

struct RetiredKey {
  std::string digest;
  Time valid_until;
};

/// The API keys, each known by the raw bytes of its SHA-256.
struct KeySet {
  std::string current;
  std::vector<RetiredKey> retired;

  /// No retired key outlasts `overlap_end`, whatever an earlier rotation gave it.
  [[nodiscard]] KeySet rotated_to(std::string digest, Time overlap_end) const;
};

/// The raw bytes, if `hex` is 64 hex digits.
std::optional<std::string> digest_from_hex(const std::string& hex);

/// Empty if the key was never rotated.
std::optional<KeySet> stored_keys(brain::Database& database);
/// Returns once they are synced to disk.
void store_keys(brain::Database& database, const KeySet& keys);

/// The stored keys apply while the configured key is one of them, so a restart with old settings does not
/// revive a retired key. Any other configured key replaces them, which is how to recover from a lost key.
KeySet keys_in_force(brain::Database& database, const std::string& configured_digest);

}  // namespace engine::server

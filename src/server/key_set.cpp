#include "server/key_set.hpp"

#include <algorithm>

#include <boost/algorithm/hex.hpp>

#include "base/log.hpp"
#include "brain/transaction.hpp"

namespace engine::server {

KeySet KeySet::rotated_to(std::string digest, Time overlap_end) const {
  KeySet next{std::move(digest), retired};
  next.retired.push_back({current, overlap_end});
  std::erase_if(next.retired, [&](const RetiredKey& key) { return key.digest == next.current; });
  for (RetiredKey& key : next.retired) {
    key.valid_until = std::min(key.valid_until, overlap_end);
  }
  return next;
}

std::optional<std::string> digest_from_hex(const std::string& hex) {
  if (hex.size() != 64 || hex.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos) {
    return std::nullopt;
  }
  return boost::algorithm::unhex(hex);
}

std::optional<KeySet> stored_keys(brain::Database& database) {
  KeySet keys;
  for (brain::Rows rows = database.query("SELECT digest, valid_until FROM api_keys"); rows.next();) {
    if (rows.is_null(1)) {
      keys.current = rows.text(0);
    } else {
      keys.retired.push_back({rows.text(0), rows.time(1)});
    }
  }
  return keys.current.empty() ? std::nullopt : std::optional(std::move(keys));
}

void store_keys(brain::Database& database, const KeySet& keys) {
  constexpr std::string_view insert = "INSERT INTO api_keys VALUES (?, ?)";
  brain::Transaction transaction(database, brain::Durability::synced);
  database.execute("DELETE FROM api_keys");
  database.execute(insert, {brain::Blob{keys.current}, std::nullopt});
  for (const RetiredKey& key : keys.retired) {
    database.execute(insert, {brain::Blob{key.digest}, key.valid_until});
  }
  transaction.commit();
}

KeySet keys_in_force(brain::Database& database, const std::string& configured_digest) {
  const auto stored = stored_keys(database);
  if (!stored) {
    return {configured_digest};
  }
  if (stored->current == configured_digest) {
    return *stored;
  }
  if (std::ranges::count(stored->retired, configured_digest, &RetiredKey::digest) > 0) {
    log::warning("server", "the configured API key was replaced by a rotation, and the new one is in force");
    return *stored;
  }
  KeySet keys = stored->rotated_to(configured_digest, Time());
  store_keys(database, keys);
  return keys;
}

}  // namespace engine::server

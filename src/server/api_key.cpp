#include "server/api_key.hpp"

#include <openssl/crypto.h>

#include "base/bytes.hpp"
#include "base/text.hpp"

namespace engine::server {
namespace {

bool are_equal(std::string_view digest, std::string_view other) {
  return digest.size() == other.size() && CRYPTO_memcmp(digest.data(), other.data(), digest.size()) == 0;
}

}  // namespace

std::optional<std::string> presented_key(const Request& request) {
  if (auto key = request.header("x-engine-key")) {
    return key;
  }
  constexpr std::string_view scheme = "bearer ";
  const std::string authorization = request.header("authorization").value_or("");
  if (!ascii_lower(authorization).starts_with(scheme)) {
    return std::nullopt;
  }
  return std::string(trim(std::string_view(authorization).substr(scheme.size())));
}

Result<> ApiKey::check(const Request& request) {
  const auto key = presented_key(request);
  if (!key) {
    return fail(ErrorCode::invalid_key, "Send the API key as X-Engine-Key, or as Authorization: Bearer");
  }
  std::string digest = sha256(*key);
  if (!is_current(digest)) {
    const auto retired = std::ranges::find_if(
        keys_.retired, [&](const RetiredKey& old) { return are_equal(old.digest, digest); });
    if (retired == keys_.retired.end()) {
      return fail(ErrorCode::invalid_key, "The API key is wrong");
    }
    if (retired->valid_until <= clock_.now()) {
      return fail(ErrorCode::key_rotation_pending, "This API key was replaced: use the new one");
    }
  }
  // If the key was configured as a hash, the Engine can only start masking it now.
  if (masked_.insert(std::move(digest)).second) {
    secrets_.add(*key);
  }
  return {};
}

bool ApiKey::has_current_key(const Request& request) const {
  const auto key = presented_key(request);
  return key && is_current(sha256(*key));
}

bool ApiKey::is_current(std::string_view digest) const {
  return are_equal(keys_.current, digest);
}

Time ApiKey::valid_until(std::string_view digest) const {
  if (is_current(digest)) {
    return Time::max();
  }
  const auto retired = std::ranges::find(keys_.retired, digest, &RetiredKey::digest);
  return retired != keys_.retired.end() ? retired->valid_until : Time();
}

std::vector<std::string> ApiKey::accepted_digests() const {
  std::vector<std::string> digests{keys_.current};
  for (const RetiredKey& key : keys_.retired) {
    if (key.valid_until > clock_.now()) {
      digests.push_back(key.digest);
    }
  }
  return digests;
}

Time ApiKey::rotate(brain::Database& database, std::string digest, Duration overlap) {
  const Time overlap_end = clock_.now() + overlap;
  KeySet next = keys_.rotated_to(std::move(digest), overlap_end);
  store_keys(database, next);
  keys_ = std::move(next);
  return overlap_end;
}

}  // namespace engine::server

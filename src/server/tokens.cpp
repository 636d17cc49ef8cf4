#include "server/tokens.hpp"

#include <algorithm>

#include "base/bytes.hpp"
#include "brain/transaction.hpp"
#include "security/fernet.hpp"

namespace engine::server {
namespace {

/// The scanner for secrets knows this prefix too.
constexpr std::string_view token_prefix = "engt_";
constexpr std::size_t token_bytes = 32;
constexpr std::int64_t max_dropped_at_once = 100;

/// With the key in it, a row can be found only for as long as that key is accepted.
std::string digest_of(std::string_view token, std::string_view key_digest) {
  return hmac_sha256(token, key_digest);
}

security::Fernet cipher_of(std::string_view token) {
  return security::Fernet::from_keys(to_base64url(hmac_sha256(token, "terms"))).value();
}

std::string seal(const Terms& terms, std::string_view token, Time now) {
  json::array scopes;
  for (const TokenScope scope : terms.scopes) {
    scopes.emplace_back(name_of(scope));
  }
  const json::object sealed{{"scopes", std::move(scopes)}, {"settings", terms.settings}};
  return cipher_of(token).encrypt(dump(sealed), now);
}

void unseal(std::string_view sealed, std::string_view token, Terms& terms) {
  json::value opened = parse_stored_json(cipher_of(token).decrypt(sealed).value());
  for (const json::value& scope : opened.at("scopes").as_array()) {
    terms.scopes.push_back(enum_named<TokenScope>(scope.as_string()).value());
  }
  terms.settings = std::move(opened.at("settings"));
}

}  // namespace

bool Tokens::looks_like_token(std::string_view credential) {
  return credential.starts_with(token_prefix);
}

Result<NewToken> Tokens::create(const Request& request, const Terms& terms, Duration lifetime) {
  const Time now = clock_.now();
  const std::string key_digest = sha256(presented_key(request).value());
  NewToken made{.token = std::string(token_prefix) + to_hex(random_bytes(token_bytes)),
                .expires_at = std::min<Time>(now + lifetime, key_.valid_until(key_digest))};
  if (made.expires_at <= now) {
    return fail(ErrorCode::key_rotation_pending, "This API key was replaced: use the new one");
  }
  brain::Transaction transaction(database_, brain::Durability::synced);
  database_.execute(
      "DELETE FROM task_tokens WHERE rowid IN (SELECT rowid FROM task_tokens WHERE expires_at <= ? LIMIT ?)",
      {now, max_dropped_at_once});
  database_.execute("INSERT INTO task_tokens VALUES (?, ?, ?, ?, ?)",
                    {brain::Blob{digest_of(made.token, key_digest)}, terms.task_id, now, made.expires_at,
                     seal(terms, made.token, now)});
  transaction.commit();
  return made;
}

int Tokens::revoke(std::string_view task_id) {
  brain::Transaction transaction(database_, brain::Durability::synced);
  database_.execute("DELETE FROM task_tokens WHERE task_id = ? AND expires_at <= ?", {task_id, clock_.now()});
  const int revoked = database_.execute("DELETE FROM task_tokens WHERE task_id = ?", {task_id});
  transaction.commit();
  return revoked;
}

Result<Caller> Tokens::authenticate(std::string_view token) const {
  for (const std::string& key_digest : key_.accepted_digests()) {
    const std::string digest = digest_of(token, key_digest);
    brain::Rows row = database_.query(
        "SELECT task_id, created_at, expires_at, sealed FROM task_tokens WHERE digest = ? AND expires_at > ?",
        {brain::Blob{digest}, clock_.now()});
    if (row.next()) {
      auto grant = std::make_shared<Grant>(
          Grant{{.task_id = row.text(0)}, row.time(1), row.time(2), digest, key_digest, this});
      unseal(row.view(3), token, *grant);
      return Caller(std::move(grant));
    }
  }
  return std::unexpected(token_ended());
}

Result<> Tokens::check(const Grant& grant) const {
  const bool is_in_force =
      time_left(grant) > Duration::zero() &&
      database_.query("SELECT 1 FROM task_tokens WHERE digest = ?", {brain::Blob{grant.digest}}).next();
  return is_in_force ? Result<>() : std::unexpected(token_ended());
}

Duration Tokens::time_left(const Grant& grant) const {
  const Time end = std::min(grant.expires_at, key_.valid_until(grant.key_digest));
  return std::chrono::ceil<Duration>(end - clock_.now());
}

Error token_ended() {
  return {ErrorCode::invalid_key,
          "The token has expired, was revoked or is unknown: get a new one",
          {{"reason", "token"}}};
}

void revoke_all_tokens(brain::Database& database) {
  database.execute("DELETE FROM task_tokens");
}

}  // namespace engine::server

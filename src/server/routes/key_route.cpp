#include "base/bytes.hpp"
#include "base/fields.hpp"
#include "brain/brain.hpp"
#include "server/api_key.hpp"
#include "server/request_fields.hpp"
#include "server/routes/routes.hpp"

namespace engine::server {
namespace {

std::string read_key_hash(Fields& fields) {
  const auto digest = digest_from_hex(fields.required_string("key_hash"));
  if (!digest) {
    fields.reject("key_hash", "must be the new key's SHA-256, as 64 hex digits");
  } else if (digest == sha256("") || digest == sha256("\n")) {
    // Hashing an unset shell variable gives these, and nobody could send such a key.
    fields.reject("key_hash", "is the hash of an empty key");
  }
  return digest.value_or("");
}

Async<Result<Response>> rotate_key(OverlapBounds bounds, ApiKey& key, brain::Brain& brain, EventSink& sink,
                                   Request& request) {
  auto [digest, overlap] = CO_TRY(co_await read_fields(request, [&](Fields& fields) {
    const auto [min, max] = bounds;
    return std::pair{read_key_hash(fields), fields.integer("overlap_seconds", min, max).value_or(max)};
  }));
  if (key.is_current(digest)) {
    co_return json_response({{"status", "unchanged"}, {"previous_key_valid_until", nullptr}});
  }
  // Otherwise whoever stole the old key could use its overlap to lock the owner out.
  if (!key.has_current_key(request)) {
    co_return fail(ErrorCode::permission_denied, "Only the current key can rotate the key");
  }
  const Time overlap_end = key.rotate(brain.database(), std::move(digest), std::chrono::seconds(overlap));
  sink.report({.kind = "key_rotation", .fields = {{"overlap_seconds", overlap}}});
  co_return json_response({{"status", "rotated"}, {"previous_key_valid_until", to_iso(overlap_end)}});
}

}  // namespace

void add_key_route(Routes& routes, ApiKey& key, OverlapBounds bounds, brain::Brain& brain, EventSink& sink) {
  routes.push_back(
      {"POST", "/admin/rotate-key", with(std::bind_front(rotate_key, bounds), key, brain, sink)});
}

}  // namespace engine::server

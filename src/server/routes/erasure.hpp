#pragma once

// What the routes that erase have in common.

#include "base/off_loop.hpp"
#include "base/text.hpp"
#include "recall/forgetting/changes.hpp"
#include "server/http.hpp"

namespace engine::server {

/// A value that is neither true nor false is refused, even an empty one, since erasing cannot be undone.
inline Result<bool> read_dry_run(const Request& request) {
  const auto given = request.parameters.find("dry_run");
  const std::string value = given == request.parameters.end() ? "false" : ascii_lower(given->second);
  if (value != "true" && value != "false") {
    return fail(ErrorCode::validation_failed, "`dry_run` must be true or false", {{"field", "dry_run"}});
  }
  return value == "true";
}

/// The body repeats the target's `id` under the key `name`.
inline Async<Response> erasure_response(recall::Changes changes, std::string_view name, std::string_view id,
                                        bool is_dry_run) {
  co_return json_response(co_await off_loop([&] {
    json::object body{
        {"status", is_dry_run ? "would_delete" : "deleted"}, {name, id}, {"dry_run", is_dry_run}};
    const json::object listed = to_json(std::exchange(changes, {}));
    body.insert(listed.begin(), listed.end());
    return body;
  }));
}

}  // namespace engine::server

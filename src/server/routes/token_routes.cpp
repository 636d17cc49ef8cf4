#include <algorithm>
#include <array>
#include <set>
#include <span>

#include "base/text.hpp"
#include "server/request_fields.hpp"
#include "server/routes/routes.hpp"
#include "server/tokens.hpp"
#include "server/turn_settings.hpp"
#include "service/service.hpp"

namespace engine::server {
namespace {

constexpr std::int64_t default_ttl_seconds = 900;
constexpr std::int64_t max_ttl_seconds = 86'400;
constexpr std::size_t max_settings_bytes = 256U << 10U;
constexpr std::size_t max_quoted_name_bytes = 100;

/// The members of `TokenRequest` in openapi/. A test keeps the two in step.
constexpr auto known_fields =
    std::to_array<std::string_view>({"task_id",      "scopes",        "ttl_seconds",
                                     "agent",        "approvals",     "budget",
                                     "client_tools", "context",       "cwd",
                                     "direct",       "effort",        "max_output_tokens",
                                     "memory",       "metadata",      "model",
                                     "outcome",      "output_schema", "permissions",
                                     "preapproved",  "roots",         "super_thinking",
                                     "temperature",  "timezone",      "title"});
constexpr auto known_limits =
    std::to_array<std::string_view>({"max_steps", "max_tokens", "max_seconds", "max_usd"});

/// A misspelt setting, if it were ignored, would make a token that is looser than the backend meant.
Result<> check_names(const json::object& given, std::span<const std::string_view> known,
                     std::string_view prefix = "") {
  for (const auto& member : given) {
    const std::string_view name = member.key();
    if (std::ranges::count(known, name) == 0) {
      return invalid_field(std::string(prefix).append(head_of(name, max_quoted_name_bytes)),
                           "is not a setting of a token");
    }
  }
  return {};
}

std::vector<TokenScope> read_scopes(Fields& fields) {
  const auto names = fields.strings("scopes");
  if (!names) {
    fields.reject("scopes", "is required", ErrorCode::invalid_request);
    return {};
  }
  std::set<TokenScope> scopes;
  for (const std::string& name : *names) {
    if (const auto scope = enum_named<TokenScope>(name)) {
      scopes.insert(*scope);
    } else {
      fields.reject("scopes", "may list only: read, send, answer");
    }
  }
  if (scopes.empty()) {
    fields.reject("scopes", "must not be empty");
  }
  return {scopes.begin(), scopes.end()};
}

Result<json::value> take_token_settings(json::value& body) {
  // They are decrypted for each request that has the token.
  if (dump(body).size() > max_settings_bytes) {
    return fail(ErrorCode::too_large, "A token's settings may have at most 256 KiB");
  }
  return std::move(body);
}

Async<Result<Response>> create_token(Tokens& tokens, service::Service& service, Request& request) {
  json::value settings = CO_TRY(co_await request.read_body(take_token_settings));
  Terms terms{.settings = std::move(settings)};
  Fields fields(terms.settings);
  terms.task_id = read_task_id(fields);
  terms.scopes = read_scopes(fields);
  const auto ttl = fields.integer("ttl_seconds", 1, max_ttl_seconds).value_or(default_ttl_seconds);
  agent::TurnRequest sample{.task_id = terms.task_id, .message = "A message."};
  read_turn_settings(fields, sample);
  CO_TRY(fields.check());
  CO_TRY(check_names(terms.settings.as_object(), known_fields));
  CO_TRY(check_names(object_at(terms.settings.as_object(), "budget"), known_limits, "budget."));
  // A mistake in the settings goes to the backend that made it, and not later to a browser.
  if (std::ranges::count(terms.scopes, TokenScope::send) > 0) {
    CO_TRY(service.check_turn(sample));
  }
  const NewToken made = CO_TRY(tokens.create(request, terms, std::chrono::seconds(ttl)));
  co_return json_response({{"token", made.token}, {"expires_at", to_iso(made.expires_at)}});
}

Async<Result<Response>> revoke_tokens(Tokens& tokens, Request& request) {
  const auto task_id = request.parameter("task_id");
  if (!task_id) {
    co_return invalid_field("task_id", "is required", ErrorCode::invalid_request);
  }
  const int revoked = tokens.revoke(*task_id);
  co_return json_response({{"status", "deleted"}, {"revoked", revoked}});
}

}  // namespace

void add_token_routes(Routes& routes, Tokens& tokens, service::Service& service) {
  routes.push_back({"POST", "/tokens", with(create_token, tokens, service)});
  routes.push_back({"DELETE", "/tokens", with(revoke_tokens, tokens)});
}

}  // namespace engine::server

#include "server/router.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/log.hpp"
#include "base/text.hpp"
#include "brain/database.hpp"
#include "server/token_stream.hpp"

namespace engine::server {
namespace {

constexpr std::size_t max_error_bytes = 16U << 10U;

bool matches_path(const Route& route, const Request& request) {
  const auto matches_segment = [](std::string_view pattern, const std::string& segment) {
    return pattern.starts_with('{') ? !segment.empty() : pattern == segment;
  };
  return std::ranges::equal(split(route.path.substr(1), '/'), request.segments, matches_segment);
}

void add_path_parameters(const Route& route, Request& request) {
  const auto patterns = split(route.path.substr(1), '/');
  for (std::size_t index = 0; index < patterns.size(); ++index) {
    if (const std::string_view pattern = patterns[index]; pattern.starts_with('{')) {
      request.parameters[std::string(pattern.substr(1, pattern.size() - 2))] = request.segments[index];
    }
  }
}

std::string path_of(const Request& request) {
  return fmt::format("/{}", fmt::join(request.segments, "/"));
}

/// `route` is null if there is none. A token is not told whether there is.
Result<> admit_token(const Route* route, const Grant& grant, Request& request) {
  if (route == nullptr || route->token.scopes.empty()) {
    return fail(ErrorCode::permission_denied, "A token does not reach this route");
  }
  const TokenAccess& access = route->token;
  if (std::ranges::find_first_of(access.scopes, grant.scopes) == access.scopes.end()) {
    return request.caller.check_scope(access.scopes.front());
  }
  if (access.task_parameter.empty()) {
    return {};
  }
  std::string& task_id = request.parameters[std::string(access.task_parameter)];
  if (task_id.empty()) {
    task_id = grant.task_id;
  }
  return request.caller.check_task(task_id);
}

bool is_preflight(const Request& request) {
  return request.method == "OPTIONS" && request.header("origin") &&
         request.header("access-control-request-method");
}

/// Lets the request's origin read the response if it is one of `origins`, where "*" stands for any.
void add_cors_headers(const std::vector<std::string>& origins, const Request& request, Response& response) {
  if (origins.empty()) {
    return;
  }
  response.headers.emplace_back("Vary", "Origin");
  const auto origin = request.header("origin");
  const auto allows = [&](const std::string& allowed) {
    return allowed == "*" || equals_ignoring_case(allowed, *origin);
  };
  if (!origin || std::ranges::none_of(origins, allows)) {
    return;
  }
  response.headers.emplace_back("Access-Control-Allow-Origin", *origin);
  if (!is_preflight(request)) {
    response.headers.emplace_back("Access-Control-Expose-Headers", "X-Request-Id, Retry-After");
    return;
  }
  response.headers.emplace_back("Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE");
  response.headers.emplace_back("Access-Control-Max-Age", "600");
  if (const auto wanted = request.header("access-control-request-headers")) {
    response.headers.emplace_back("Access-Control-Allow-Headers", *wanted);
  }
}

}  // namespace

Async<Response> Router::respond(Request& request) {
  Result<Response> result;
  try {
    result = co_await route(request);
  } catch (const brain::StorageError& cause) {
    result = std::unexpected(cause.to_error());
  } catch (const std::exception& fault) {
    result = fail(ErrorCode::internal, fmt::format("The request failed unexpectedly: {}", fault.what()));
  }
  if (!result) {
    // A message may quote an input of any size. It is masked before it is cut, so that no secret is cut in
    // two.
    std::string& message = result.error().message;
    co_await off_loop(message.size(), [&] { message = head_of(redactor_.redact(message), max_error_bytes); });
  }
  Response response = result ? std::move(*result) : error_response(result.error());
  add_cors_headers(cors_origins_, request, response);

  log::write(response.status >= 500 ? log::Level::error : log::Level::debug, "server",
             fmt::format("{} {} {}", request.method, path_of(request), response.status),
             {.request_id = request.id, .extra = result ? json::object() : to_json(result.error())});
  co_return response;
}

Async<Result<Response>> Router::route(Request& request) {
  if (is_preflight(request)) {
    co_return Response{.status = 204};
  }
  const std::string_view method = request.method == "HEAD" ? "GET" : std::string_view(request.method);
  const auto found = std::ranges::find_if(
      routes_, [&](const Route& each) { return each.method == method && matches_path(each, request); });
  const Route* route = found != routes_.end() ? &*found : nullptr;
  if (route == nullptr || route->needs_key) {
    request.caller = CO_TRY(authenticate(request));
  }
  if (route != nullptr) {
    add_path_parameters(*route, request);
  }
  if (const Grant* grant = request.caller.grant()) {
    CO_TRY(admit_token(route, *grant, request));
  }
  if (route == nullptr) {
    co_return unrouted(request);
  }
  Response response = CO_TRY(co_await route->handler(request));
  if (response.make_body) {
    response.body = co_await off_loop(std::exchange(response.make_body, nullptr));
  }
  end_stream_with_token(response, request.caller);
  co_return response;
}

Result<Caller> Router::authenticate(const Request& request) {
  const Result<> as_key = key_.check(request);
  if (as_key) {
    return Caller();
  }
  if (const auto presented = presented_key(request); presented && Tokens::looks_like_token(*presented)) {
    return tokens_.authenticate(*presented);
  }
  return std::unexpected(as_key.error());
}

Response Router::unrouted(const Request& request) const {
  // As in OpenAPI, a literal path is a resource of its own, even if a template fits it too.
  std::vector<std::string_view> literal;
  std::vector<std::string_view> templated;
  for (const Route& route : routes_) {
    if (matches_path(route, request)) {
      (route.path.contains('{') ? templated : literal).push_back(route.method);
    }
  }
  const auto& methods = literal.empty() ? templated : literal;
  const std::string path = redactor_.redact(path_of(request));
  if (methods.empty()) {
    return error_response({ErrorCode::not_found, "There is no route " + path});
  }
  const std::string allowed = fmt::to_string(fmt::join(methods, ", "));
  Response response =
      error_response({ErrorCode::method_not_allowed, fmt::format("{} takes {}", path, allowed)});
  response.headers.emplace_back("Allow", allowed);
  return response;
}

}  // namespace engine::server

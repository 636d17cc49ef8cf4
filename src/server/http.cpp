#include "server/http.hpp"

#include <cmath>

#include <fmt/format.h>

#include "base/text.hpp"
#include "types/span.hpp"

namespace engine::server {
namespace {

std::optional<std::string> value_in(const std::map<std::string, std::string>& values,
                                    const std::string& name) {
  const auto found = values.find(name);
  return found == values.end() || found->second.empty() ? std::nullopt : std::optional(found->second);
}

}  // namespace

std::optional<std::string> Request::header(const std::string& lower_case_name) const {
  return value_in(headers, lower_case_name);
}

std::optional<std::string> Request::parameter(const std::string& name) const {
  return value_in(parameters, name);
}

Result<std::optional<std::int64_t>> Request::integer_parameter(const std::string& name, std::int64_t min,
                                                               std::int64_t max) const {
  const auto text = parameter(name);
  const auto value = text ? parse_integer(*text) : std::nullopt;
  if (text && (!value || *value < min || *value > max)) {
    return fail(ErrorCode::validation_failed,
                fmt::format("`{}` must be a whole number from {} to {}", name, min, max), {{"field", name}});
  }
  return value;
}

Async<Result<Request::Body>> Request::receive_body() const {
  Body body;
  while (true) {
    std::string part = CO_TRY(co_await client->read_some(default_body_limit));
    if (part.empty()) {
      co_return body;
    }
    body.size += part.size();
    if (!body.parts.empty() && body.parts.back().size() < large_input_bytes) {
      body.parts.back() += part;
    } else {
      body.parts.push_back(std::move(part));
    }
  }
}

Result<json::value> Request::Body::take_json() {
  std::string text;
  text.reserve(size);
  for (const std::string& part : std::exchange(parts, {})) {
    text += part;
  }
  return parse_json(text);
}

TraceHeaders trace_headers_of(const Request& request) {
  // They are stored with the turn. W3C Trace Context lets a longer state be left out.
  constexpr std::size_t max_bytes = 512;
  const std::string state = request.header("tracestate").value_or("");
  return {request.header("traceparent").value_or("").substr(0, max_bytes),
          state.size() <= max_bytes ? state : ""};
}

Response json_response(json::value body, unsigned status, std::function<void(json::value&)> mask) {
  Response response{.status = status, .headers = {{"Content-Type", "application/json"}}};
  const bool is_large = bounded_size(body) >= large_input_bytes;
  auto make_body = [body = std::move(body), mask = std::move(mask)]() mutable {
    json::value taken = std::move(body);
    if (mask) {
      mask(taken);
    }
    return dump(taken);
  };
  if (is_large) {
    response.make_body = std::move(make_body);
  } else {
    response.body = make_body();
  }
  return response;
}

Response error_response(const Error& error) {
  Response response{.status = http_status_of(error.code),
                    .headers = {{"Content-Type", "application/json"}},
                    .body = dump(to_json(error))};
  if (const auto seconds = number_at(error.details, "retry_after"); seconds || response.status == 503) {
    response.headers.emplace_back("Retry-After", fmt::to_string(std::lround(std::ceil(seconds.value_or(1)))));
  }
  if (error.code == ErrorCode::invalid_key) {
    response.headers.emplace_back("WWW-Authenticate", "Bearer");
  }
  return response;
}

}  // namespace engine::server

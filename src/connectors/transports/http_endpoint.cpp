#include "connectors/transports/http_endpoint.hpp"

#include <fmt/format.h>

#include "base/off_loop.hpp"
#include "base/text.hpp"
#include "net/url.hpp"

namespace engine::connectors::mcp {

namespace {

std::string challenge_of(const net::HttpHeaders& headers) {
  std::string challenge;
  for (const auto& [name, value] : headers) {
    if (equals_ignoring_case(name, "WWW-Authenticate")) {
      challenge += (challenge.empty() ? "" : ", ") + value;
    }
  }
  return challenge;
}

Async<Fault> fault_of_status(net::HttpStream stream) {
  constexpr std::size_t error_body_limit = 65536;
  const int status = stream.status();
  const std::string body = (co_await stream.read_all(error_body_limit)).value_or("");
  const json::value parsed = parse_json(body).value_or(nullptr);
  const json::object& error = object_at(object_or_empty(parsed), "error");

  Fault result{.kind = FaultKind::rejected, .message = excerpt_of(body)};
  if (error.contains("code")) {
    result = rejection(error);
  } else if (net::media_type_of(stream.headers()) == "text/html") {
    result.message.clear();
  }
  result.http_status = status;
  result.message =
      fmt::format("it answered HTTP {}{}{}", status, result.message.empty() ? "" : ": ", result.message);
  result.challenge = challenge_of(stream.headers());
  if (status == 401 || (status == 403 && result.challenge.contains("insufficient_scope"))) {
    result.kind = FaultKind::unauthorized;
  } else if (status >= 500) {
    result.kind = FaultKind::connection;
    result.may_have_run = true;
  } else if (status < 400) {
    result.message += ", a redirect that is not followed: put the final address in the entry";
  }
  co_return result;
}

std::optional<std::string> redirect_target(const net::HttpRequest& request, const net::HttpStream& response) {
  const int status = response.status();
  if (status != 307 && status != 308 && (request.method != "GET" || (status != 301 && status != 302))) {
    return std::nullopt;
  }
  auto target = net::resolve_url(request.url, net::header_value(response.headers(), "Location"));
  return target && net::have_same_origin(*target, request.url) ? target : std::nullopt;
}

}  // namespace

Async<Outcome<net::HttpStream>> HttpEndpoint::open(net::HttpRequest request, std::stop_token stop) const {
  if (request.url.empty()) {
    request.url = url;
  }
  for (const net::HttpHeader& header : headers) {
    if (net::header_value(request.headers, header.name).empty()) {
      request.headers.push_back(header);
    }
  }
  request.idle_timeout = std::nullopt;
  request.at_most_once = request.method == "POST";

  bool renewed = false;
  for (int redirects_left = 3;;) {
    const std::string token = tokens ? co_await tokens->token(stop) : "";
    net::HttpRequest attempt = request;
    if (!token.empty()) {
      attempt.headers.push_back({"Authorization", "Bearer " + token});
    }
    auto response = co_await http.open(std::move(attempt), stop);
    if (!response) {
      co_return std::unexpected(fault_of(response.error()));
    }
    if (response->status() < 300) {
      co_return std::move(*response);
    }
    if (auto target = redirect_target(request, *response); target && redirects_left-- > 0) {
      request.url = std::move(*target);
      continue;
    }
    if (response->status() == 401 && tokens && !std::exchange(renewed, true)) {
      const auto renewal = co_await tokens->renew(token, stop);
      if (renewal) {
        continue;
      }
      if (renewal.error().kind != FaultKind::unauthorized) {
        co_return std::unexpected(renewal.error());
      }
    }
    co_return std::unexpected(co_await fault_of_status(std::move(*response)));
  }
}

Fault fault_of(const net::HttpError& error) {
  FaultKind kind = FaultKind::connection;
  if (error.kind == net::HttpFailure::stopped) {
    kind = FaultKind::stopped;
  } else if (error.kind == net::HttpFailure::too_large) {
    kind = FaultKind::garbled;
  }
  return {.kind = kind, .message = error.message, .may_have_run = error.may_have_arrived};
}

Async<std::optional<net::SseEvent>> next_event(net::SseParser& parser) {
  return off_loop(parser.unread_bytes(), [&parser] { return parser.next(); });
}

bool is_event_stream(const net::HttpStream& stream) {
  return net::media_type_of(stream.headers()) == "text/event-stream";
}

}  // namespace engine::connectors::mcp

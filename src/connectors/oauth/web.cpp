#include "connectors/oauth/web.hpp"

#include <fmt/format.h>

#include "connectors/forms.hpp"
#include "connectors/mcp/protocol.hpp"
#include "net/url.hpp"

namespace engine::connectors::oauth {

namespace {

Reply reply_of(const net::HttpResponse& response) {
  return {.status = response.status, .body = object_or_empty(parse_json(response.body).value_or(nullptr))};
}

}  // namespace

std::unexpected<Error> failure(std::string message) {
  return fail(ErrorCode::mcp_connection_failed, std::move(message));
}

std::string Reply::problem() const {
  return mcp::excerpt_of(
      fmt::format("HTTP {} {} {}", status, string_at(body, "error"), string_at(body, "error_description")));
}

Web::Web(net::HttpClient& http, std::string_view server_url, net::HostList allowed_hosts)
    : http_(http), policy_(std::make_shared<net::AddressPolicy>()) {
  const net::Url server = net::Url::parse(server_url).value_or(net::Url{});
  policy_->allow_loopback = net::is_loopback_host(server.host);
  policy_->allowed_hosts = std::move(allowed_hosts);
  policy_->allowed_hosts.add(server.host);
}

Result<> Web::check_scheme(std::string_view url) const {
  const net::Url parsed = parse_strict_url(url).value_or(net::Url{});
  if (parsed.scheme == "https" ||
      (parsed.scheme == "http" && policy_->allow_loopback && net::is_loopback_host(parsed.host))) {
    return {};
  }
  return failure(fmt::format("the sign-in address \"{}\" is not an HTTPS one", mcp::excerpt_of(url)));
}

Async<Result<net::HttpResponse>> Web::send(net::HttpRequest request) const {
  constexpr std::size_t body_limit = 1 << 20;
  CO_TRY(check_scheme(request.url));
  request.headers.push_back({"Accept", "application/json"});
  request.total_timeout = std::chrono::seconds(30);
  request.policy = policy_;
  auto response = co_await http_.fetch(std::move(request), {}, body_limit);
  if (!response) {
    co_return failure(response.error().message);
  }
  co_return std::move(*response);
}

Async<Result<Reply>> Web::get(std::string url) const {
  for (int redirects_left = 5;; --redirects_left) {
    net::HttpRequest request{.url = url};
    const auto response = CO_TRY(co_await send(std::move(request)));
    const std::string_view location = net::header_value(response.headers, "Location");
    if (response.status / 100 != 3 || location.empty() || redirects_left == 0) {
      co_return reply_of(response);
    }
    url = net::resolve_url(url, location).value_or("");
  }
}

Async<Result<Reply>> Web::post(std::string url, net::HttpHeaders headers, std::string body) const {
  net::HttpRequest request{.method = "POST",
                           .url = std::move(url),
                           .headers = std::move(headers),
                           .body = std::move(body),
                           .at_most_once = true};
  const auto response = CO_TRY(co_await send(std::move(request)));
  co_return reply_of(response);
}

}  // namespace engine::connectors::oauth

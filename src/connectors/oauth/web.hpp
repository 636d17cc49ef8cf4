#pragma once

#include <memory>

#include "base/json.hpp"
#include "net/address_policy.hpp"
#include "net/http_client.hpp"

namespace engine::connectors::oauth {

struct Reply {
  int status = 0;
  /// Empty if the body is not a JSON object.
  json::object body;

  [[nodiscard]] bool ok() const { return status >= 200 && status < 300; }
  /// The status and the OAuth error in the body, for a message.
  [[nodiscard]] std::string problem() const;
};

/// Requests to addresses that an MCP server named. They must be HTTPS and pass the outbound policy, which
/// also admits the server's own host. Plain HTTP on loopback is allowed if the server is on loopback too.
class Web {
 public:
  Web(net::HttpClient& http, std::string_view server_url, net::HostList allowed_hosts);

  [[nodiscard]] Result<> check_scheme(std::string_view url) const;

  /// Follows redirects.
  [[nodiscard]] Async<Result<Reply>> get(std::string url) const;
  /// Is never repeated or redirected.
  [[nodiscard]] Async<Result<Reply>> post(std::string url, net::HttpHeaders headers, std::string body) const;

 private:
  [[nodiscard]] Async<Result<net::HttpResponse>> send(net::HttpRequest request) const;

  net::HttpClient& http_;
  std::shared_ptr<net::AddressPolicy> policy_;
};

/// Every failure of the flow is an `mcp_connection_failed`.
std::unexpected<Error> failure(std::string message);

}  // namespace engine::connectors::oauth

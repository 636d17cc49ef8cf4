#pragma once

#include <memory>

#include "connectors/mcp/protocol.hpp"
#include "net/http_client.hpp"
#include "net/sse_parser.hpp"

namespace engine::connectors::mcp {

/// Gives one server's OAuth access token.
class TokenSource {
 public:
  virtual ~TokenSource() = default;

  /// Empty if nobody has signed in.
  virtual Async<std::string> token(std::stop_token stop) = 0;
  /// The server refused `rejected`. Success means that `token` now gives another; `unauthorized`, that only a
  /// new sign-in helps.
  virtual Async<Outcome<>> renew(std::string rejected, std::stop_token stop) = 0;
};

/// One server's address and credentials, for both HTTP transports.
struct HttpEndpoint {
  net::HttpClient& http;
  std::string url;
  net::HttpHeaders headers;
  /// May be null.
  std::shared_ptr<TokenSource> tokens;

  /// Gives a 2xx response, and any other as a fault. Adds the credentials, renews a refused token once, and
  /// follows redirects that keep the method and the origin. A request without a URL goes to the server's.
  [[nodiscard]] Async<Outcome<net::HttpStream>> open(net::HttpRequest request, std::stop_token stop) const;
};

Fault fault_of(const net::HttpError& error);
bool is_event_stream(const net::HttpStream& stream);
/// `parser.next()`, on a worker if the event is large.
Async<std::optional<net::SseEvent>> next_event(net::SseParser& parser);

}  // namespace engine::connectors::mcp

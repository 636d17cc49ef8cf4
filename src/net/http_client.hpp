#pragma once

// net/ exists to do I/O with other programs without blocking the event loop: HTTP, TCP, pipes and child
// processes. It also decides which addresses a connection may reach.

#include <memory>
#include <stop_token>
#include <string>

#include "base/async.hpp"
#include "net/http_message.hpp"

namespace engine::net {

class CurlPool;
class CurlTransfer;

/// A response whose head has arrived. Destroying it abandons the rest. One reader at a time.
class HttpStream {
 public:
  explicit HttpStream(std::unique_ptr<CurlTransfer> transfer);
  HttpStream(HttpStream&& other) noexcept;
  HttpStream& operator=(HttpStream&& other) noexcept;
  ~HttpStream();

  [[nodiscard]] int status() const;
  [[nodiscard]] const HttpHeaders& headers() const;

  /// All of the body that has arrived, waiting if that is nothing. Empty means the body is complete. What
  /// came before a failure is given first. The server is held back while nobody reads.
  Async<HttpResult<std::string>> read();
  /// The rest of the body, or `too_large` as soon as it passes `limit` bytes.
  Async<HttpResult<std::string>> read_all(std::size_t limit);

 private:
  std::unique_ptr<CurlTransfer> transfer_;
};

/// HTTP/1.1 and HTTP/2 on the event loop, with connection reuse. It costs nothing until the first request,
/// and gives its memory back `keep_idle` after the last. Redirects are not followed; compressed responses are
/// decoded if the request has an Accept-Encoding header. SSL_CERT_FILE, SSL_CERT_DIR and the usual proxy
/// variables apply, but loopback is never proxied. Streams may outlive the client.
class HttpClient {
 public:
  static constexpr std::size_t default_body_limit = std::size_t{16} << 20;

  explicit HttpClient(Executor executor, Duration keep_idle = std::chrono::seconds(30));

  /// Sends the request and waits for the status and headers. `stop` also interrupts the stream's reads.
  Async<HttpResult<HttpStream>> open(HttpRequest request, std::stop_token stop = {});
  /// The whole response.
  Async<HttpResult<HttpResponse>> fetch(HttpRequest request, std::stop_token stop = {},
                                        std::size_t body_limit = default_body_limit);

 private:
  std::shared_ptr<CurlPool> pool_;
};

}  // namespace engine::net

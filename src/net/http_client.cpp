#include "net/http_client.hpp"

#include <fmt/format.h>

#include "net/curl_pool.hpp"
#include "net/curl_transfer.hpp"

namespace engine::net {

HttpStream::HttpStream(std::unique_ptr<CurlTransfer> transfer) : transfer_(std::move(transfer)) {}
HttpStream::HttpStream(HttpStream&& other) noexcept = default;
HttpStream& HttpStream::operator=(HttpStream&& other) noexcept = default;
HttpStream::~HttpStream() = default;

int HttpStream::status() const {
  return transfer_->status();
}

const HttpHeaders& HttpStream::headers() const {
  return transfer_->headers();
}

Async<HttpResult<std::string>> HttpStream::read() {
  return transfer_->read();
}

Async<HttpResult<std::string>> HttpStream::read_all(std::size_t limit) {
  std::string body;
  for (;;) {
    auto piece = CO_TRY(co_await read());
    if (piece.empty()) {
      co_return body;
    }
    if (piece.size() > limit - body.size()) {
      co_return std::unexpected(transfer_->abort(HttpFailure::too_large,
                                                 fmt::format("sent more than the limit of {} bytes", limit)));
    }
    body += piece;
  }
}

HttpClient::HttpClient(Executor executor, Duration keep_idle)
    : pool_(std::make_shared<CurlPool>(std::move(executor), keep_idle)) {}

Async<HttpResult<HttpStream>> HttpClient::open(HttpRequest request, std::stop_token stop) {
  auto transfer = std::make_unique<CurlTransfer>(pool_, std::move(request), std::move(stop));
  CO_TRY(co_await transfer->start());
  co_return HttpStream(std::move(transfer));
}

Async<HttpResult<HttpResponse>> HttpClient::fetch(HttpRequest request, std::stop_token stop,
                                                  std::size_t body_limit) {
  auto stream = CO_TRY(co_await open(std::move(request), std::move(stop)));
  auto body = CO_TRY(co_await stream.read_all(body_limit));
  co_return HttpResponse{.status = stream.status(), .headers = stream.headers(), .body = std::move(body)};
}

}  // namespace engine::net

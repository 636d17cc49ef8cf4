#include "net/tcp_client.hpp"

#include <fmt/format.h>

#include "net/curl_pool.hpp"
#include "net/curl_transfer.hpp"

namespace engine::net {

TcpClient::TcpClient(Executor executor)
    : pool_(std::make_shared<CurlPool>(std::move(executor), std::chrono::seconds(30))) {}

Async<HttpResult<FileDescriptor>> TcpClient::connect(std::string host, std::uint16_t port,
                                                     std::shared_ptr<const AddressPolicy> policy,
                                                     std::stop_token stop) {
  CurlTransfer transfer(pool_, {.url = fmt::format("http://{}:{}/", host, port), .policy = std::move(policy)},
                        std::move(stop));
  co_return co_await transfer.connect();
}

}  // namespace engine::net

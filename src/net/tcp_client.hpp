#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>

#include "base/async.hpp"
#include "base/files.hpp"
#include "net/http_message.hpp"

namespace engine::net {

class CurlPool;

/// Opens TCP connections as HttpClient does for https: under an address policy, and through the Engine's own
/// proxy if it has one. It costs nothing until the first connection.
class TcpClient {
 public:
  explicit TcpClient(Executor executor);

  /// `host` is written as in a URL.
  Async<HttpResult<FileDescriptor>> connect(std::string host, std::uint16_t port,
                                            std::shared_ptr<const AddressPolicy> policy,
                                            std::stop_token stop);

 private:
  std::shared_ptr<CurlPool> pool_;
};

}  // namespace engine::net

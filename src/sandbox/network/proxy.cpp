#include "sandbox/network/proxy.hpp"

#include <cerrno>

#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/socket.h>

#include "base/task_group.hpp"
#include "sandbox/network/exchange.hpp"
#include "sandbox/network/gateway.hpp"

namespace engine::sandbox {
namespace {

/// Further connections wait in the listen backlog.
constexpr std::size_t max_connections = 128;
constexpr std::chrono::milliseconds wait_after_failure(100);

}  // namespace

Result<> Proxy::equip(Launch& launch) {
  // A loopback name that NETWORK_ALLOWLIST has means the Engine's machine, and so goes through the proxy.
  std::vector<std::string_view> names{"localhost", "127.0.0.1", "::1", "0.0.0.0"};
  std::erase_if(names,
                [this](std::string_view name) { return gateway_.policy->allowed_hosts.names_exactly(name); });
  launch.proxy_exceptions = fmt::format("{}", fmt::join(names, ","));
  for (const BoundSecret& secret : gateway_.secrets.bound()) {
    launch.environment[secret.name] = secret.placeholder;
    has_secrets_ = true;
  }
  return has_secrets_ ? gateway_.trust.extend_to(launch) : Result<>();
}

Async<> Proxy::serve(const FileDescriptor& socket, std::function<void(bool)> pause, std::stop_token stop) {
  const Executor executor = co_await boost::asio::this_coro::executor;
  net::Pipe listener(executor, FileDescriptor(fcntl(socket.get(), F_DUPFD_CLOEXEC, 0)));
  TaskGroup connections(executor);
  gate_.set_pause(std::move(pause));
  const std::stop_callback on_stop(stop, [this] { gate_.set_pause(nullptr); });
  while (!stop.stop_requested()) {
    if (connections.size() >= max_connections) {
      co_await connections.changed().wait(stop);
    } else if (FileDescriptor client(accept4(listener.descriptor(), nullptr, nullptr, SOCK_CLOEXEC));
               client.is_open()) {
      connections.spawn(serve_one(shared_from_this(), net::Pipe(executor, std::move(client)), stop));
    } else if (errno == EAGAIN) {
      co_await listener.readable(stop);
    } else {
      co_await sleep_for(wait_after_failure, stop);
    }
  }
}

Async<> Proxy::serve_one(std::shared_ptr<Proxy> self, net::Pipe client, std::stop_token stop) {
  co_await serve_exchange(std::move(client), self->gateway_, self->gate_, self->has_secrets_,
                          std::move(stop));
}

}  // namespace engine::sandbox

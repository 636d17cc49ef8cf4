#pragma once

#include <memory>
#include <string>

#include "net/pipe.hpp"
#include "sandbox/network/host_gate.hpp"

namespace engine::sandbox {

/// The HTTP proxy of one command, and its only way out of its network.
class Proxy : public std::enable_shared_from_this<Proxy> {
 public:
  Proxy(Gateway& gateway, std::string task_id) : gateway_(gateway), gate_(gateway, std::move(task_id)) {}

  HostGate& gate() { return gate_; }
  /// The command's `no_proxy`: the loopback names, except those that NETWORK_ALLOWLIST routes to the Engine's
  /// host.
  [[nodiscard]] std::string exceptions() const;

  /// Serves the connections that come to `socket` until `stop`, which ends them too. Until then the gate
  /// calls `pause` around each question.
  Async<> serve(const FileDescriptor& socket, std::function<void(bool)> pause, std::stop_token stop);

 private:
  static Async<> serve_one(std::shared_ptr<Proxy> self, net::Pipe client, std::stop_token stop);

  Gateway& gateway_;
  HostGate gate_;
};

}  // namespace engine::sandbox

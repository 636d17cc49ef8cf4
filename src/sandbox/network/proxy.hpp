#pragma once

#include <memory>
#include <string>

#include "net/pipe.hpp"
#include "sandbox/launch.hpp"
#include "sandbox/network/host_gate.hpp"

namespace engine::sandbox {

struct Gateway;

/// The HTTP proxy of one command, and its only way out of its network.
class Proxy : public std::enable_shared_from_this<Proxy> {
 public:
  Proxy(Gateway& gateway, std::shared_ptr<HostRules> rules) : gateway_(gateway), gate_(std::move(rules)) {}

  HostGate& gate() { return gate_; }
  /// Gives the command its `no_proxy` and, if there are secrets, their placeholders.
  Result<> equip(Launch& launch);

  /// Serves the connections that come to `socket` until `stop`, which ends them too. Until then the gate
  /// calls `pause` around each question.
  Async<> serve(const FileDescriptor& socket, std::function<void(bool)> pause, std::stop_token stop);

 private:
  static Async<> serve_one(std::shared_ptr<Proxy> self, net::Pipe client, std::stop_token stop);

  Gateway& gateway_;
  HostGate gate_;
  /// A command that began before there were secrets does not trust the proxy to end its TLS.
  bool has_secrets_ = false;
};

}  // namespace engine::sandbox

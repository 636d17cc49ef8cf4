#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "net/address_policy.hpp"
#include "net/http_client.hpp"
#include "net/tcp_client.hpp"
#include "net/web_url.hpp"

namespace engine {

struct HostVerdict {
  bool is_granted = false;
  /// What decided, as `network_decision` names it.
  std::string_view source;
  /// Why it is not granted.
  std::string refusal;
};

/// Says which hosts a task's commands may reach.
class HostRules {
 public:
  virtual ~HostRules() = default;

  /// Nothing if a call must ask for permission.
  virtual std::optional<HostVerdict> judge(std::string_view task_id, const WebUrl& url) = 0;
  /// Called once for each host of a command, and again if its verdict changes.
  virtual void audit(std::string_view task_id, const WebUrl& url, const HostVerdict& verdict) = 0;
};

/// What the proxies of all commands work with. It outlives them.
struct Gateway {
  HttpClient& http;
  TcpClient tcp;
  HostRules& rules;
  /// Its hosts are NETWORK_ALLOWLIST.
  std::shared_ptr<const AddressPolicy> policy;
};

}  // namespace engine

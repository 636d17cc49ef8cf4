#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "net/address_policy.hpp"
#include "net/http_client.hpp"
#include "net/tcp_client.hpp"
#include "net/url.hpp"

namespace engine::sandbox {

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
  virtual std::optional<HostVerdict> judge(std::string_view task_id, const net::Url& url) = 0;
  /// Called once for each host of a command, and again if its verdict changes.
  virtual void audit(std::string_view task_id, const net::Url& url, const HostVerdict& verdict) = 0;
};

/// What the proxies of all commands work with. It outlives them.
struct Gateway {
  net::HttpClient& http;
  net::TcpClient tcp;
  HostRules& rules;
  /// Its hosts are NETWORK_ALLOWLIST.
  std::shared_ptr<const net::AddressPolicy> policy;
};

}  // namespace engine::sandbox

#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "net/address_policy.hpp"
#include "net/http_client.hpp"
#include "net/tcp_client.hpp"
#include "net/url.hpp"
#include "sandbox/network/secret_swap.hpp"
#include "sandbox/network/trust.hpp"

namespace engine::sandbox {

struct HostVerdict {
  bool is_granted = false;
  /// What decided, as `network_decision` names it.
  std::string_view source;
  /// Why it is not granted.
  std::string refusal;
};

/// Says which hosts a command may reach.
class HostRules {
 public:
  virtual ~HostRules() = default;

  /// Nothing if a call must ask for permission.
  virtual std::optional<HostVerdict> judge(const net::Url& url) = 0;
  /// Called once for each host of a command, and again if its verdict changes.
  virtual void audit(const net::Url& url, const HostVerdict& verdict) = 0;
};

/// What the proxies of all commands work with. It outlives them.
struct Gateway {
  net::HttpClient& http;
  net::TcpClient tcp;
  /// Its hosts are NETWORK_ALLOWLIST.
  std::shared_ptr<const net::AddressPolicy> policy;
  const SecretSource& secrets;
  Trust trust;
};

}  // namespace engine::sandbox

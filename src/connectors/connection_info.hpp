#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/enum_names.hpp"

namespace engine::connectors {

/// `available`: in the catalog, and not connected.
BOOST_DEFINE_ENUM_CLASS(ConnectionStatus, available, connected, pending_oauth, expired, degraded, disabled)

/// A server as clients see it. It holds no credential.
struct ConnectionInfo {
  /// Empty while it is only `available`.
  std::string ref_id;
  std::string server_name;
  std::string display_name;
  std::string transport;
  /// "none", "api_key" or "oauth".
  std::string auth_method = "none";
  ConnectionStatus status = ConnectionStatus::available;
  std::vector<std::string> scopes;
  std::optional<Time> expires_at;
  std::string protocol_version;
  std::size_t tool_count = 0;
  /// What is wrong and what to do about it, if anything.
  std::string problem;
};

struct ConnectResult {
  std::string ref_id;
  std::string server_name;
  /// Where the person must sign in. Empty if the connection is made.
  std::string auth_url;
  /// After a callback, where the person wanted to go next.
  std::string return_url;
};

}  // namespace engine::connectors

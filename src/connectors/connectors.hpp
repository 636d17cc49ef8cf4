#pragma once

// connectors/ exists to offer the tools of MCP servers. It stores connections, starts a server when a call
// needs it, and signs in with OAuth. mcp/ is the protocol, and transports/ carries its messages.

#include <map>
#include <memory>
#include <set>

#include "brain/database.hpp"
#include "connectors/connection_info.hpp"
#include "connectors/connector_services.hpp"
#include "connectors/oauth/callback.hpp"
#include "security/fernet.hpp"
#include "tools/tool.hpp"

namespace engine::connectors {

class Connection;
class ConnectionStore;

struct ConnectRequest {
  std::string server_name;
  /// An entry, or a whole `mcpServers` document that has the name. Without one, the catalog's or the stored
  /// entry.
  std::optional<json::value> server_config;
  std::string return_url;
};

/// The Asset Directory: the MCP servers that are known and connected, and their tools.
class Connectors final : public tools::ToolSource {
 public:
  /// Reads the stored connections, registers their credentials and schedules token refreshes. Starts no
  /// server.
  Connectors(ConnectorServices services, brain::Database& database, security::Fernet fernet);
  ~Connectors() override;

  /// A name that is connected already is checked again, and signed in again if it needs that. A different
  /// entry replaces the connection, but only once it works.
  Async<Result<ConnectResult>> connect(ConnectRequest request);
  Async<Result<ConnectResult>> finish_sign_in(oauth::Callback callback);
  /// Returns when the server has stopped, and its tokens have been revoked or that has failed.
  Async<Result<>> disconnect(std::string ref_id);
  /// For the Engine's exit: stops the servers that are not in a call, and waits until `stop` for token
  /// refreshes that are under way.
  Async<> shut_down(std::stop_token stop);

  std::vector<ConnectionInfo> connections();
  /// The connections and the rest of the catalog, by name.
  std::vector<ConnectionInfo> servers();
  /// Whether no connection is expired or degraded.
  bool is_healthy();

  tools::ToolList tools() override;
  /// What the connected servers say about how to use them, by name.
  std::map<std::string, std::string> instructions();

 private:
  struct Held;

  Result<std::shared_ptr<Connection>> connection_for(const ConnectRequest& request);
  Async<Result<ConnectResult>> establish(std::shared_ptr<Connection> connection, std::string return_url);

  ConnectorServices services_;
  std::unique_ptr<ConnectionStore> store_;
  std::map<std::string, std::unique_ptr<Held>> held_;
  /// The names that are being connected or disconnected.
  std::set<std::string> busy_;
};

}  // namespace engine::connectors

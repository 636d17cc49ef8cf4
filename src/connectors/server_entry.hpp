#pragma once

#include "connectors/mcp/negotiation.hpp"
#include "connectors/oauth/account.hpp"
#include "connectors/tool_filter.hpp"
#include "sandbox/sandbox_settings.hpp"

namespace engine::connectors {

/// One member of `mcpServers`.
struct ServerEntry {
  mcp::Approach approach;
  std::string display_name;
  ToolFilter filter;
  /// Whether to believe the server when it marks a tool as read-only.
  bool trusted = false;
  /// The longest wait for a reply without progress.
  Duration call_timeout = std::chrono::seconds(60);
  /// How long it runs on after its last call. Zero means until it is disconnected.
  Duration idle_time = std::chrono::minutes(5);

  std::string command;
  std::vector<std::string> arguments;
  sandbox::Environment environment;
  std::string working_folder;
  bool sandboxed = true;
  bool network = true;
  std::vector<std::string> read_paths;
  std::vector<std::string> write_paths;

  std::string url;
  net::HttpHeaders headers;
  oauth::ClientSettings oauth;

  /// It is reached over HTTP, and brings no Authorization header of its own.
  [[nodiscard]] bool may_use_oauth() const;
};

/// A name becomes the first part of SERVER.ACTION.
Result<> check_server_name(std::string_view name);

/// Reads an entry as the common MCP clients write it. `${NAME}` and `${NAME:-default}` in its strings are
/// replaced from `variables`; with none given they are left, to check the form of an entry alone. `path`
/// prefixes the names in messages.
Result<ServerEntry> parse_server_entry(const json::value& entry, const std::string& path,
                                       const sandbox::Environment* variables);

/// Checks the name and the form of an entry of the catalog.
Result<ServerEntry> check_catalog_entry(std::string_view name, const json::value& entry);

}  // namespace engine::connectors

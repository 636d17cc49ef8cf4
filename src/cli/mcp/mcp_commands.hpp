#pragma once

// `engine mcp add|list|remove`. Each prints its outcome, or throws BootFailure.

#include <string>
#include <vector>

#include "app/settings/settings.hpp"

namespace engine::cli {

struct McpAddOptions {
  std::string name;
  /// A URL, or a command and its arguments. With neither this nor `json`, the catalog's or the stored entry.
  std::vector<std::string> target;
  /// An entry or an `mcpServers` document; "-" reads it from standard input.
  std::string json;
  /// Each is "Name: value".
  std::vector<std::string> headers;
  /// Each is NAME=value.
  std::vector<std::string> environment;
};

void mcp_add(const app::Variables& environment, const McpAddOptions& options);
void mcp_list(const app::Variables& environment, bool as_json);
/// `name` is a server's name or a connection's id.
void mcp_remove(const app::Variables& environment, const std::string& name);

}  // namespace engine::cli

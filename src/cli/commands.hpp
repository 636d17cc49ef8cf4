#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/settings/settings.hpp"

namespace engine::cli {

struct PolicyQuery {
  enum class Kind { command, read, write, host, tool };

  Kind kind = Kind::command;
  std::string subject;
  /// Whose rules count too.
  std::string agent;
  std::string task_id;
};

/// "allow", "ask" or "deny", with the reason and the rule that decided. It runs nothing. Throws BootFailure.
std::string policy_verdict(const PolicyQuery& query);

/// What the stock catalog holds with `folder` laid over it, or with CATALOG_DIR if there is none, and any
/// warnings. Throws BootFailure if it would not load.
std::string catalog_verdict(const std::optional<std::string>& folder);

// `engine memory ...`. Each works whether or not an Engine is serving the brain, and throws BootFailure.

void search_memory_command(const app::Settings& settings, const std::string& text, std::size_t limit,
                           const std::optional<std::string>& scope, bool as_json);

// A `file` of "-" is standard output or input.
void export_memory_command(const app::Settings& settings, const fs::path& file);
/// Hands the bundle to the serving Engine if there is one, since only that may write.
void import_memory_command(const app::Settings& settings, const fs::path& file);

// `engine mcp add|list|remove`. Each prints its outcome, or throws BootFailure.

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

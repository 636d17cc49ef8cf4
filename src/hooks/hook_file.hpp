#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/clock.hpp"
#include "net/url.hpp"
#include "permissions/rule.hpp"
#include "types/verdict.hpp"

namespace re2 {
class RE2;
}  // namespace re2

namespace engine::hooks {

struct CommandHandler {
  std::vector<std::string> arguments;
};

struct HttpHandler {
  net::Url url;
  /// `${NAME}` stands for a stored secret, or for one of `variables` in the environment.
  json::object headers;
  std::vector<std::string> variables;
};

/// One handler of hooks.json, with what selects it.
struct Hook {
  HookEvent event = HookEvent::PreToolUse;
  /// Null matches everything.
  std::shared_ptr<const re2::RE2> matcher;
  /// Its `if`.
  std::optional<permissions::Rule> condition;
  std::variant<CommandHandler, HttpHandler> handler;
  /// The command or the host, for messages.
  std::string name;
  /// The same for as long as its definition is, across restarts.
  std::string id;
  Duration timeout{};
  bool blocks_on_failure = false;
  /// It is `async`, so nothing that it answers counts.
  bool only_observes = false;

  [[nodiscard]] bool matches(std::string_view subject) const;
};

struct HookFile {
  std::vector<Hook> hooks;
  /// The catalog, and those of its entries that a command may read.
  fs::path folder;
  std::vector<fs::path> read_paths;
  /// The scripts in the workspace that commands run, from its top.
  std::vector<std::string> workspace_scripts;
  std::vector<std::string> warnings;
};

/// `hooks` is that member of the hooks.json in `folder`. An error names the field.
Result<HookFile> read_hook_file(const json::object& hooks, const fs::path& folder);

}  // namespace engine::hooks

#pragma once

// permissions/ exists so that one place decides what a task may do. A tool describes what it is about to do
// as a Call and an Action, `decide` judges those by the rules, and the Authoriser asks a person where the
// rules say so. shell/ finds the risks in a command's text.

#include <optional>
#include <string>
#include <variant>

#include "base/files.hpp"
#include "base/json.hpp"
#include "net/url.hpp"

namespace engine::permissions {
namespace action {

/// A command with a risk, or one that may change git's hooks and settings.
struct RunCommand {
  std::string command;
  std::optional<std::string> risk;
  bool may_destroy = false;
  bool changes_git_setup = false;
};

/// A file tool's use of a restricted path.
struct AccessPath {
  std::string tool;
  /// Such as "Read".
  std::string verb;
  fs::path path;
  std::string restriction;
  /// The digest of what is written. Empty for a read.
  std::string content_digest;
};

/// A command's connection through the proxy.
struct ReachHost {
  net::Url url;
};

struct FetchPage {
  net::Url url;
  /// The URL that led here, if any.
  std::optional<net::Url> redirector;
  /// The user wrote this very URL, or a search found it, so it cannot carry data that the model put there.
  bool is_vouched_for = false;
};

struct CallConnector {
  std::string ref_id;
  std::string server;
  std::string tool;
  /// As the server declares it.
  bool is_read_only = false;
};

/// A call of a tool with `requires_permission`.
struct CallTool {
  std::string tool;
  json::object input;
  /// Why what it runs needs permission too, if it does.
  std::string further_reason;
};

/// An instruction that would last, and that no message of the user supports.
struct StoreRule {
  std::string text;
};

struct Forget {
  /// A line for each item.
  std::string items;
};

}  // namespace action

using Action = std::variant<action::RunCommand, action::AccessPath, action::ReachHost, action::FetchPage,
                            action::CallConnector, action::CallTool, action::StoreRule, action::Forget>;

}  // namespace engine::permissions

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/json.hpp"
#include "net/url.hpp"
#include "types/workspace.hpp"

namespace engine::permissions {

struct CommandVerdict;
struct Rule;

/// What a call is aimed at, as its tool has found from the input.
struct Targets {
  std::shared_ptr<const CommandVerdict> command;
  /// Absolute and normal. A path that goes through a link is here under both names.
  std::vector<fs::path> reads;
  std::vector<fs::path> writes;
  std::optional<net::Url> url;
  /// The agent that it delegates to.
  std::string agent;
  /// It may change something: a file, a memory, or anything outside the Engine.
  bool changes_things = false;
};

/// A call as rules see it. It refers to its caller's values.
struct Call {
  std::string_view tool;
  /// The tool that runs, which differs for a wrapper.
  std::string_view target;
  const json::object& input;
  const Targets& targets;
};

/// Who makes a call, and the rules and options that come with them.
struct Requester {
  /// Empty outside a task.
  std::string task_id;
  Workspace workspace;
  /// Those of its agent and its turn.
  std::vector<std::shared_ptr<const std::vector<Rule>>> rules;
  /// Patterns for the names of tools.
  std::vector<std::string> preapproved;
  bool accepts_edits = false;
  /// The mode is `plan`.
  bool is_read_only = false;
  /// Whatever would ask is refused.
  bool is_unattended = false;
};

}  // namespace engine::permissions

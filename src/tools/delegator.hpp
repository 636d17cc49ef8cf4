#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "base/async.hpp"
#include "types/effort.hpp"
#include "types/memory_access.hpp"
#include "types/message.hpp"
#include "types/permission_settings.hpp"

namespace engine::tools {

class Tool;

struct Delegation {
  /// The name that clients see.
  std::string name;
  std::string system_prompt;
  /// The sub-agent's first message, and all that it knows of the conversation.
  std::string task;
  /// Names and patterns. It gets only those that its parent has too.
  std::vector<std::string> tools;
  /// As in an agent's definition.
  std::string workspace_instructions;
  /// Empty for its parent's.
  std::string model;
  std::optional<Effort> effort;
  /// Only what restricts counts, since a sub-agent may do no more than its parent.
  PermissionSettings permissions;
  MemoryChoice memory;
  /// If set, its answer is JSON that fits this.
  std::optional<json::object> output_schema;
  /// Parts of the delegating tool itself, such as a skill's scripts. It cannot hand them on.
  std::vector<std::shared_ptr<Tool>> own_tools;
};

/// Runs a sub-agent for one tool call, within that call's turn: its budget, its approvals and its journal.
class Delegator {
 public:
  virtual ~Delegator() = default;

  /// Gives the sub-agent's final answer. A call may delegate once. After a crash, delegating again goes on
  /// where the sub-agent was, so a call that does nothing else should review as replayable.
  virtual Async<ToolOutput> delegate(Delegation delegation, std::stop_token stop) = 0;
};

}  // namespace engine::tools

#pragma once

// instructions/ exists so that a repository can tell the agent how to work in it, through a file such as
// AGENTS.md.

#include "agent/extension.hpp"

namespace engine::instructions {

/// Adds the agent's `workspace_instructions` file from each allowed root to the system prompt. The files are
/// read once a turn and kept in its journal, so neither an edit nor a restart changes them before the next.
class WorkspaceInstructions : public agent::Extension {
 public:
  Async<> prepare(agent::Turn& turn) override;
};

}  // namespace engine::instructions

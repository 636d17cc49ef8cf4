#pragma once

// instructions/ exists so that the model gets what others have written for it: a repository's files such as
// AGENTS.md, the skills that it has loaded, and the notes of MCP servers. None of them can grant anything.

#include "agent/extension.hpp"
#include "base/worker_pool.hpp"

namespace engine::instructions {

/// Gives an agent that has `workspace_instructions` the instruction files and skills of its task's folders.
class WorkspaceInstructions : public agent::Extension {
 public:
  explicit WorkspaceInstructions(WorkerPool& workers) : workers_(workers) {}

  /// Those from the roots down to `cwd` join the system prompt. They are read once a turn and kept in its
  /// journal, so neither an edit nor a restart changes them before the next.
  Async<> prepare(agent::Turn& turn) override;
  Async<> preview(agent::Turn& turn) override { return prepare(turn); }
  /// Those of any other folder follow the first call that names a path in it.
  Async<> add_context(agent::Turn& turn) override;

 private:
  WorkerPool& workers_;
};

}  // namespace engine::instructions

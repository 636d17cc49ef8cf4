#pragma once

// rewind/ exists so that a person can take back a task's work, and nobody else's. While turns run, it has the
// sandbox record what they write; the Rewinder later restores that, together with the conversation and
// memory.

#include "agent/extension.hpp"
#include "workspace/checkpoints.hpp"

namespace engine::rewind {

/// Tells the checkpoints what turns do. A sub-agent's work counts as that of the turn at the top.
class Checkpointing : public agent::Extension {
 public:
  explicit Checkpointing(workspace::Checkpoints& checkpoints) : checkpoints_(checkpoints) {}

  Async<> prepare(agent::Turn& turn) override;
  Async<> before_model(agent::Turn& turn) override;
  Async<> before_tool(agent::Turn& turn, agent::ToolUse& use) override;
  void on_dispatch(agent::Turn& turn, const agent::ToolUse& use) override;
  Async<> after_tool(agent::Turn& turn, agent::ToolUse& use, ToolOutput& output) override;
  Async<> before_end(agent::Turn& turn, agent::Outcome& outcome) override;
  void on_deleted(const journal::Task& task) override { checkpoints_.drop_task(task.key); }

 private:
  /// Stores what the task's programs have written so far. What its jobs write from now on belongs to its
  /// newest message.
  Async<> store_writes(agent::Turn& turn);

  workspace::Checkpoints& checkpoints_;
};

}  // namespace engine::rewind

#pragma once

// rewind/ exists so that a person can take back a task's work, and nobody else's. While turns run, it has the
// sandbox record what they write; the Rewinder later restores that, together with the conversation and
// memory.

#include "agent/extension.hpp"
#include "workspace/checkpoints.hpp"

namespace engine {

/// Tells the checkpoints what turns do. A sub-agent's work counts as that of the turn at the top.
class Checkpointing : public Extension {
 public:
  explicit Checkpointing(Checkpoints& checkpoints) : checkpoints_(checkpoints) {}

  Async<> prepare(Turn& turn) override;
  Async<> before_model(Turn& turn) override;
  Async<> before_tool(Turn& turn, ToolUse& use) override;
  void on_dispatch(Turn& turn, const ToolUse& use) override;
  Async<> after_tool(Turn& turn, ToolUse& use, ToolOutput& output) override;
  Async<> before_end(Turn& turn, Outcome& outcome) override;
  void on_deleted(const Task& task) override { checkpoints_.drop_task(task.key); }

 private:
  /// Stores what the task's programs have written so far. What its jobs write from now on belongs to its
  /// newest message.
  Async<> store_writes(Turn& turn);

  Checkpoints& checkpoints_;
};

}  // namespace engine

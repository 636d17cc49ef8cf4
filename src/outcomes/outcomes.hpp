#pragma once

// outcomes/ exists because a model's word that its work is done is not a check. A turn with an `outcome` goes
// on until a command passes and a grader accepts the work, or until its attempts run out.

#include "agent/extension.hpp"
#include "builtins/unattended_command.hpp"

namespace engine::outcomes {

/// Each result is committed as it is known, so a resumed turn repeats only a check that was cut off.
class Outcomes : public agent::Extension {
 public:
  Outcomes(builtins::CommandRunner& commands, WorkerPool& workers) : commands_(commands), workers_(workers) {}

  Async<> prepare(agent::Turn& turn) override;
  Async<> add_context(agent::Turn& turn) override;
  Async<bool> accepts_answer(agent::Turn& turn, agent::Outcome& outcome) override;

 private:
  /// An error ends the turn, since no revision would help.
  Async<Result<Verdict>> judge(agent::Turn& turn, const event::TurnCompleted& answer);
  Async<Result<Verdict>> run_check(agent::Turn& turn);

  builtins::CommandRunner& commands_;
  WorkerPool& workers_;
};

}  // namespace engine::outcomes

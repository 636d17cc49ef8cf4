#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include "agent/ending.hpp"
#include "tools/call_hooks.hpp"

namespace engine::agent {

struct Turn;

/// One call of a turn, from its authorisation to its result.
struct ToolUse {
  const ToolCall& call;
  const tools::CallReview& review;
  std::stop_token stop;
  /// An extension may set it, to be told what the call's programs write.
  std::shared_ptr<sandbox::WriteObserver> writes;
};

/// An edit or a retry, which goes on from an earlier message.
struct BranchChange {
  std::optional<std::int64_t> old_leaf;
  std::optional<std::int64_t> new_leaf;
  /// What the new branch leaves behind counts as taken back, which it does not for a retry.
  bool is_edit = false;
  std::int64_t task = 0;
};

/// A feature that attaches to turns. Every hook does nothing by default, and may throw StorageError.
///
/// A crash repeats the hooks of the step that it interrupted, so a hook that must act once records that in
/// the turn's journal. A hook that is said to run in a commit has its writes made part of that commit.
class Extension {
 public:
  virtual ~Extension() = default;

  // These are called for sub-agents too, which have `turn.parent`.

  /// When a turn starts or resumes, once it has its agent and tools. It may add to the system prompt.
  virtual Async<> prepare(Turn& /*turn*/) { co_return; }
  /// Called in place of all other hooks, for a turn that only shows what its model would be sent. It adds the
  /// same to the system prompt and the tools as they would, and changes nothing outside the turn.
  virtual Async<> preview(Turn& /*turn*/) { co_return; }
  /// Before each model call, and before the history is fitted into the window.
  virtual Async<> before_model(Turn& /*turn*/) { co_return; }
  /// After that, to put context on the newest message.
  virtual Async<> add_context(Turn& /*turn*/) { co_return; }

  /// Before a call is authorised, before a person is asked about it, and after it has run.
  virtual Async<Verdict> judge_call(Turn& /*turn*/, const tools::HookPoint& /*point*/) {
    co_return Verdict();
  }
  /// Once a call that is not replayable is authorised. It can be called again, and the call may yet not run.
  virtual Async<> before_tool(Turn& /*turn*/, ToolUse& /*use*/) { co_return; }
  /// Just before any call runs, in the commit of its intent if it has one.
  virtual void on_dispatch(Turn& /*turn*/, const ToolUse& /*use*/) {}
  /// Once a call is dispatched. If it gives an output, the tool does not run.
  virtual Async<std::optional<ToolOutput>> answer_call(Turn& /*turn*/, const ToolUse& /*use*/,
                                                       const tools::CallContext& /*context*/) {
    co_return std::nullopt;
  }
  /// Whether `judge_call` could put another output in place of this call's, which is then not shown live.
  virtual bool may_replace_output(Turn& /*turn*/, const permissions::Call& /*call*/) { return false; }
  /// Before clients are shown a diff to approve, or a batch of a running command's output.
  virtual Async<> before_preview() { co_return; }
  /// Before the output is stored or shown.
  virtual Async<> after_tool(Turn& /*turn*/, ToolUse& /*use*/, ToolOutput& /*output*/) { co_return; }

  // These are called only for the turn that a client started.

  /// Before the history is made shorter.
  virtual Async<> before_compaction(Turn& /*turn*/) { co_return; }
  /// When the model has answered. It may change the outcome, or return false to have the turn take another
  /// step, as after it has sent the model back to work.
  virtual Async<bool> accepts_answer(Turn& /*turn*/, Outcome& /*outcome*/) { co_return true; }
  /// It may complete the outcome. If a message comes meanwhile, the turn goes on and this is called again.
  virtual Async<> before_end(Turn& /*turn*/, Outcome& /*outcome*/) { co_return; }
  /// In the commit that ends the turn.
  virtual void on_close(Turn& /*turn*/) {}

  // These are about a task, between its turns.

  /// In the commit that opens a turn on another branch.
  virtual void on_branch(const BranchChange& /*change*/) {}
  /// In the commit in which memory has followed a rewind or its undo.
  virtual void on_rewind(const journal::Task& /*task*/) {}
  /// Just after the task has gone from the brain.
  virtual void on_deleted(const journal::Task& /*task*/) {}
};

/// Each hook is called on all of them, in this order.
using Extensions = std::vector<Extension*>;

}  // namespace engine::agent

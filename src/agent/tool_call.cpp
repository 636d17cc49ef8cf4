#include "agent/tool_call.hpp"

#include <fmt/format.h>

#include "agent/approvals.hpp"
#include "agent/attendance.hpp"
#include "agent/budget.hpp"
#include "agent/entries.hpp"
#include "agent/stored_seen_files.hpp"
#include "agent/sub_agent.hpp"
#include "base/text.hpp"

namespace engine::agent {
namespace {

class CountGuard {
 public:
  explicit CountGuard(int& count) : count_(++count) {}
  CountGuard(const CountGuard&) = delete;
  CountGuard& operator=(const CountGuard&) = delete;
  ~CountGuard() { --count_; }

 private:
  int& count_;
};

/// Records a call's intent, and lets the extensions see the call.
class TurnScope : public tools::CallScope {
 public:
  TurnScope(Turn& turn, const ToolCall& call, const Extensions& extensions)
      : turn_(turn), call_(call), extensions_(extensions) {}

  Async<bool> before_run(const tools::CallReview& review, tools::CallContext& context) override {
    ToolUse& use = use_.emplace(ToolUse{.call = call_, .review = review, .stop = context.stop});
    if (!review.replayable) {
      co_await prepare_for_effects(use);
    }
    if (use.stop.stop_requested()) {
      co_return false;
    }
    const auto tell_extensions = [&] {
      for (Extension* extension : extensions_) {
        extension->on_dispatch(turn_, use);
      }
    };
    if (review.replayable) {
      tell_extensions();
    } else {
      turn_.log->commit({.records = {journal::record::Dispatched{call_.id}},
                         .durability = brain::Durability::synced,
                         .in_same_commit = tell_extensions});
    }
    context.writes = use.writes.get();
    co_return true;
  }

  Async<> after_run(const tools::CallReview& /*review*/, ToolOutput& output) override {
    for (Extension* extension : extensions_) {
      co_await extension->after_tool(turn_, use_.value(), output);
    }
  }

 private:
  Async<> prepare_for_effects(ToolUse& use) {
    // The client may also leave during these preparations.
    do {
      use.writes.reset();
      effect_.reset();
      co_await wait_for_client(turn_, use.stop);
      effect_.emplace(turn_.root().active_effects);
      for (Extension* extension : extensions_) {
        co_await extension->before_tool(turn_, use);
      }
    } while (is_missing_client(turn_.root()) && !use.stop.stop_requested());
  }

  Turn& turn_;
  const ToolCall& call_;
  const Extensions& extensions_;
  std::optional<CountGuard> effect_;
  std::optional<ToolUse> use_;
};

permissions::Requester requester_of(Turn& turn, const ToolCall& call) {
  const journal::TurnOptions& options = turn.root().options();
  const auto names_tool = [&](const std::string& pattern) { return matches_pattern(pattern, call.name); };
  return {.task_id = turn.task_id(),
          .tool = call.name,
          .is_preapproved = std::ranges::any_of(options.preapproved, names_tool),
          .is_unattended = options.unattended};
}

}  // namespace

Async<std::expected<tools::ReviewedCall, ToolOutput>> admit(const Turn& turn, const journal::CallState& call,
                                                            tools::ToolExecutor& executor) {
  const auto refuse = [](Reason reason, std::string_view explanation) {
    return std::unexpected(tool_failure(reason, explanation));
  };
  if (call.dispatched) {
    co_return std::unexpected(unknown_outcome());
  }
  if (!call.call.defect.empty()) {
    co_return refuse(Reason::invalid_input, call.call.defect);
  }
  std::shared_ptr<tools::Tool> tool = turn.find_tool(call.call.name);
  if (tool == nullptr) {
    co_return refuse(Reason::unknown_tool, fmt::format("you have no tool named {}", call.call.name));
  }
  auto reviewed = co_await executor.review(std::move(tool), call.call.input);
  if (const int failures = turn.state().failures_of(call.call);
      reviewed && failures >= failures_before_refusal) {
    co_return refuse(
        Reason::repeated_failure,
        fmt::format("this same call has failed {} times in a row, so it was not run again. Do something "
                    "different, or tell the user what is in the way.",
                    failures));
  }
  co_return reviewed;
}

Async<ToolOutput> run_call(Turn& turn, const ToolCall& call, tools::ReviewedCall reviewed,
                           tools::ToolExecutor& executor, const Extensions& extensions,
                           std::stop_token stop) {
  CallApprover approver(turn, call);
  const SpanContext span = turn.span.child(turn.log->turn().id + call.id);
  SubAgent sub_agent(turn, call.id, span);
  StoredSeenFiles seen_files(turn);
  TurnScope scope(turn, call, extensions);
  const tools::CallContext context{.task_id = turn.task_id(),
                                   .turn_id = turn.root().log->turn().id,
                                   .call_id = call.id,
                                   .span = span,
                                   .stop = stop,
                                   .approver = approver,
                                   .events = *turn.log,
                                   .delegator = &sub_agent,
                                   .seen_files = &seen_files};
  co_return co_await executor.run(std::move(reviewed), requester_of(turn, call), context, scope);
}

}  // namespace engine::agent

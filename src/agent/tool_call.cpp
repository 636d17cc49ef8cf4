#include "agent/tool_call.hpp"

#include <fmt/format.h>

#include "agent/approvals.hpp"
#include "agent/attendance.hpp"
#include "agent/budget.hpp"
#include "agent/call_steps.hpp"
#include "agent/entries.hpp"
#include "agent/live_output.hpp"
#include "agent/loop.hpp"
#include "agent/spans.hpp"
#include "agent/stored_seen_files.hpp"
#include "agent/sub_agent.hpp"
#include "base/bytes.hpp"
#include "base/off_loop.hpp"
#include "journal/media_store.hpp"
#include "permissions/policy.hpp"
#include "sandbox/command_report.hpp"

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
  TurnScope(Turn& turn, const ToolCall& call, const Extensions& extensions, LiveOutput& live)
      : turn_(turn), call_(call), extensions_(extensions), live_(live) {}

  Async<Verdict> consult(const tools::HookPoint& point) override {
    if (point.event == HookEvent::PreToolUse) {
      live_.set_withheld(std::ranges::any_of(extensions_, [&](Extension* extension) {
        return extension->may_replace_output(turn_, point.call);
      }));
    }
    const bool may_show_diff = point.question != nullptr && !point.call.targets.writes.empty();
    Verdict verdict;
    for (Extension* extension : extensions_) {
      if (may_show_diff) {
        co_await extension->before_preview();
      }
      verdict.merge(co_await extension->judge_call(turn_, point));
    }
    is_output_replaced_ |= point.output != nullptr && verdict.output;
    co_return verdict;
  }

  void on_action(const permissions::Action& action) override { steps_.keep_action(action); }
  void keep_notes(const ToolOutput& output) const { steps_.keep_notes(output.notes, is_output_replaced_); }

  Async<bool> before_run(const tools::CallReview& review, tools::CallContext& context) override {
    ToolUse& use = use_.emplace(ToolUse{.call = call_, .review = review, .stop = context.stop});
    if (!review.replayable) {
      co_await prepare_for_effects(use);
    }
    if (use.stop.stop_requested() || turn_.root().state().halted) {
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
    context.hosts = steps_.watching(std::move(context.hosts));
    co_return true;
  }

  Async<std::optional<ToolOutput>> answer(const tools::CallContext& context) override {
    for (Extension* extension : extensions_) {
      if (auto output = co_await extension->answer_call(turn_, use_.value(), context)) {
        co_return output;
      }
    }
    co_return std::nullopt;
  }

  Async<> after_run(const tools::CallReview& /*review*/, ToolOutput& output) override {
    for (Extension* extension : extensions_) {
      co_await extension->after_tool(turn_, use_.value(), output);
    }
    if (!output.diff.empty()) {
      // A record may hold the output before its event is masked.
      output.diff = turn_.journal.redactor.redact(output.diff);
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
  LiveOutput& live_;
  std::optional<CountGuard> effect_;
  std::optional<ToolUse> use_;
  CallSteps steps_{turn_, call_.id};
  bool is_output_replaced_ = false;
};

std::optional<ToolOutput> output_before_restart(const journal::CallState& call) {
  if (!call.ran) {
    return std::nullopt;
  }
  ToolOutput output = call.ran->result.output;
  output.notes = call.ran->notes;
  output.progress = Progress::unknown;
  return output;
}

Async<> run_then_finish(Async<ToolOutput> call, ToolOutput& output, LiveOutput& live) {
  try {
    output = co_await std::move(call);
  } catch (...) {
    live.finish();
    throw;
  }
  live.finish();
}

}  // namespace

Async<std::expected<tools::ReviewedCall, ToolOutput>> admit(const Turn& turn, const journal::CallState& call,
                                                            tools::ToolExecutor& executor) {
  const auto refuse = [](Reason reason, std::string_view explanation) {
    return std::unexpected(tool_failure(reason, explanation));
  };
  if (const auto tool = call.ran ? turn.find_tool(call.call.name) : nullptr) {
    if (auto reviewed = co_await executor.review(tool, call.ran->input, turn.workspace())) {
      co_return reviewed;
    }
  }
  if (call.dispatched) {
    co_return std::unexpected(unknown_outcome());
  }
  if (!call.call.defect.empty()) {
    co_return refuse(Reason::invalid_input, call.call.defect);
  }
  std::shared_ptr<tools::Tool> tool = turn.find_tool(call.call.name);
  if (tool == nullptr) {
    if (const auto denial =
            permissions::denial_of_tool(call.call.name, executor.policy().rules_for(turn.requester))) {
      co_return refuse(Reason::permission_denied, denial->reason);
    }
    if (const auto known = tools::find_tool(executor.registry().tools(), call.call.name);
        known && !known->missing_setup().empty() && turn.agent.may_use(call.call.name)) {
      co_return refuse(Reason::unavailable, known->missing_setup());
    }
    co_return refuse(Reason::unknown_tool, fmt::format("you have no tool named {}", call.call.name));
  }
  json::object input = co_await off_loop(bounded_size(call.call.input), [&] { return call.call.input; });
  auto reviewed = co_await executor.review(std::move(tool), std::move(input), turn.workspace());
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

Async<ToolOutput> run_call(Turn& turn, const journal::CallState& state, tools::ReviewedCall reviewed,
                           tools::ToolExecutor& executor, const Extensions& extensions,
                           std::stop_token stop) {
  const ToolCall& call = state.call;
  CallApprover approver(turn, call);
  const SpanContext span = span_context_of(turn, call);
  SubAgent sub_agent(turn, call.id, span);
  StoredSeenFiles seen_files(turn);
  LiveOutput live(turn, call.id, extensions);
  const sandbox::Display display = display_for(turn, &live);
  TurnScope scope(turn, call, extensions, live);
  const tools::CallContext context{
      .task_id = turn.task_id(),
      .turn_id = turn.root().log->turn().id,
      .call_id = call.id,
      .idempotency_key = to_hex(sha256(turn.state().last_reply_id + call.id).substr(0, 16)),
      .span = span,
      .stop = stop,
      .approver = approver,
      .events = *turn.log,
      .delegator = &sub_agent,
      .seen_files = &seen_files,
      .display = &display,
      .memory = turn.memory};
  ToolOutput output;
  std::vector<Async<>> jobs;
  jobs.push_back(run_then_finish(
      executor.run(std::move(reviewed), turn.requester, context, scope, output_before_restart(state)), output,
      live));
  jobs.push_back(live.run());
  co_await run_together(std::move(jobs));
  scope.keep_notes(output);
  if (journal::is_large_media(output.media)) {
    co_await journal::add_media_ahead(turn.journal.brain, turn.log->task().key, output.media);
  }
  for (const std::string& note : std::exchange(output.notes, {})) {
    sandbox::append_line(output.text, fmt::format("[{}]", note));
  }
  co_return output;
}

Async<> run_own_program(Turn& turn, OwnProgram program, std::stop_token stop) {
  const ToolCall call;
  const tools::CallReview review{.footprint = {.runs_program = true, .writes_more = true}};
  ToolUse use{.call = call, .review = review, .stop = std::move(stop)};
  const CountGuard effect(turn.root().active_effects);
  for (Extension* extension : turn.loop.extensions()) {
    co_await extension->before_tool(turn, use);
  }
  co_await program(use.writes.get());
  ToolOutput output;
  for (Extension* extension : turn.loop.extensions()) {
    co_await extension->after_tool(turn, use, output);
  }
}

std::string masked_for_model(std::string_view text, const security::Secrets& secrets) {
  return security::mask_values(secrets.mask(text), secrets.file_secrets());
}

}  // namespace engine::agent

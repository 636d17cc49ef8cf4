#include "agent/tool_call.hpp"

#include <fmt/format.h>

#include "agent/approvals.hpp"
#include "agent/attendance.hpp"
#include "agent/budget.hpp"
#include "agent/entries.hpp"
#include "agent/rewind/rewind_store.hpp"
#include "agent/rewind/turn_checkpoints.hpp"
#include "agent/stored_seen_files.hpp"
#include "agent/sub_agent.hpp"
#include "agent/withholding.hpp"
#include "sandbox/jobs.hpp"
#include "sandbox/sandbox.hpp"

namespace engine {
namespace {

class Counted {
 public:
  explicit Counted(int& count) : count_(++count) {}
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  ~Counted() { --count_; }

 private:
  int& count_;
};

/// What is known before the call runs. A file tool that writes the same thing again changes nothing.
Progress expected_progress(const CallReview& review) {
  const Footprint& footprint = review.footprint;
  if (footprint.runs_program && !footprint.writes.empty()) {
    return Progress::made;
  }
  const bool delegates = footprint.runs_program && review.read_only;
  return review.irreversible || footprint.writes_more || delegates ? Progress::unknown : Progress::none;
}

Async<ToolOutput> dispatch(Turn& turn, Tool& tool, const ToolCall& call, CallApprover& approver,
                           std::stop_token stop) {
  CallReview review = tool.review(call.input);
  const Progress expected = expected_progress(review);
  if (review.permission) {
    if (auto refused = co_await approver.obtain_permission(std::move(*review.permission), stop)) {
      co_return *refused;
    }
  }
  std::optional<Counted> effect;
  std::unique_ptr<WriteObserver> writes;
  if (!review.read_only) {
    // The client may also leave during these preparations.
    do {
      writes.reset();
      effect.reset();
      co_await wait_for_client(turn, stop);
      effect.emplace(turn.root().effects_under_way);
      if (review.footprint.may_write()) {
        co_await refresh_restricted_files(turn);
      }
      writes = co_await record_writes(turn, review.footprint, stop);
    } while (is_deserted(turn.root()) && !stop.stop_requested());
  }
  if (stop.stop_requested()) {
    co_return not_run();
  }
  if (review.irreversible) {
    const Task& task = turn.root().log->task();
    RewindStore(turn.services.journal.brain.database())
        .note_call(task.key, task.leaf.value(), {call.id, call.name});
  }
  if (!review.read_only) {
    turn.log->commit({.records = {record::Dispatched{call.id}}, .durability = Durability::synced});
  }
  SubAgent sub_agent(turn, call.id);
  StoredSeenFiles seen_files(turn);
  const Time started = turn.now();
  const Duration waited_before = approver.waited();
  ToolOutput output = co_await tool.run(call.input, {.task_id = turn.task_id(),
                                                     .turn_id = turn.root().log->turn().id,
                                                     .call_id = call.id,
                                                     .stop = stop,
                                                     .approver = approver,
                                                     .events = *turn.log,
                                                     .delegator = &sub_agent,
                                                     .seen_files = &seen_files,
                                                     .writes = writes.get()});
  if (writes) {
    writes.reset();
    co_await store_writes(turn);
  }
  const bool is_waiting = turn.services.sandbox.jobs().is_awaited_by(turn.root().log->turn().id);
  output.progress = is_waiting ? Progress::made : std::max(output.progress, expected);
  const auto took = std::chrono::duration_cast<Duration>(turn.now() - started);
  turn.services.sink.report({.kind = "tool_call",
                             .level = log::Level::debug,
                             .task_id = turn.task_id(),
                             .fields = {{"tool", call.name},
                                        {"duration_ms", took.count()},
                                        {"waited_ms", (approver.waited() - waited_before).count()},
                                        {"failed", !output.error.empty()}}});
  co_await refresh_restricted_files(turn);
  if (review.permission) {
    allow_restricted_reads(turn, review.footprint.reads, output.text);
  }
  co_return output;
}

}  // namespace

std::expected<Tool*, ToolOutput> admit(const Turn& turn, const CallState& call) {
  const auto refuse = [](std::string_view reason, std::string_view explanation) {
    return std::unexpected(tool_failure(reason, explanation));
  };
  if (call.dispatched) {
    return std::unexpected(unknown_outcome());
  }
  if (!call.call.defect.empty()) {
    return refuse("invalid_input", call.call.defect);
  }
  Tool* tool = turn.find_tool(call.call.name);
  if (tool == nullptr) {
    return refuse("unknown_tool", fmt::format("you have no tool named {}", call.call.name));
  }
  if (const auto problem = tool->input_problem(call.call.input)) {
    return refuse("invalid_input", *problem);
  }
  if (const int failures = turn.state().failures_of(call.call); failures >= failures_before_refusal) {
    return refuse(
        "repeated_failure",
        fmt::format("this same call has failed {} times in a row, so it was not run again. Do something "
                    "different, or tell the user what is in the way.",
                    failures));
  }
  return tool;
}

Async<ToolOutput> run_call(Turn& turn, Tool& tool, const ToolCall& call, std::stop_token stop) {
  CallApprover approver(turn, call);
  ToolOutput output;
  try {
    output = co_await dispatch(turn, tool, call, approver, stop);
  } catch (const StorageError&) {
    throw;
  } catch (const std::exception& fault) {
    output = tool_failure("internal_error", fault.what());
  }
  withhold_secrets(turn, output);
  co_return output;
}

}  // namespace engine

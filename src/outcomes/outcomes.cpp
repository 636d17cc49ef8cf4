#include "outcomes/outcomes.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "agent/entries.hpp"
#include "agent/live_output.hpp"
#include "agent/loop.hpp"
#include "agent/tool_call.hpp"
#include "outcomes/grader.hpp"
#include "sandbox/command_report.hpp"

namespace engine::outcomes {
namespace {

constexpr const char* context_source = "outcome";
// These are the keys of verdicts.
constexpr const char* check_key = "outcome check";
constexpr const char* result_key = "outcome";

std::string describe(const journal::WantedOutcome& wanted) {
  std::string text =
      "When you answer, the application checks your work, and sends it back if it falls short.";
  if (wanted.check_command) {
    text += fmt::format("\n\nThis command must pass:\n{}", *wanted.check_command);
  }
  if (wanted.rubric) {
    text += fmt::format("\n\nA grader must find that it meets this rubric:\n{}", *wanted.rubric);
  }
  return text;
}

Async<> run_into(builtins::CommandRunner& commands, agent::Turn& turn, Result<sandbox::CommandResult>& result,
                 sandbox::WriteObserver* writes) {
  const journal::WantedOutcome& wanted = turn.options().outcome.value();
  sandbox::Command command{
      .launch = {.arguments = {"/bin/bash", "-c", "--", wanted.check_command.value(), "bash"},
                 .task_id = turn.task_id(),
                 .writes = writes},
      .timeout = std::chrono::ceil<Duration>(std::chrono::duration<double>(wanted.timeout_seconds)),
      .limit = {.head = 4000, .tail = 8000},
      .display = agent::display_for(turn, nullptr)};
  result = co_await commands.run(std::move(command), turn.requester, turn.stop.token());
}

/// Commits the result. Returns whether the model was sent back to work.
bool report(agent::Turn& turn, const Verdict& verdict) {
  const std::int64_t iteration = turn.state().revisions + 1;
  const bool sends_back = verdict.objects() && iteration < turn.options().outcome->max_iterations;
  event::OutcomeChecked checked{iteration, event::OutcomeResult::satisfied, verdict.reason};
  journal::Entry entry;
  if (sends_back) {
    checked.result = event::OutcomeResult::needs_revision;
    agent::add_nudge(entry, journal::record::Nudged{journal::Nudge::revision},
                     "The work is not done yet. Fix the cause, and then answer again.\n\n" + verdict.reason);
  } else {
    checked.result = verdict.objects() ? event::OutcomeResult::max_iterations_reached : checked.result;
    entry.records.emplace_back(journal::record::Judged{result_key, verdict});
  }
  entry.events.emplace_back(std::move(checked));
  turn.log->commit(std::move(entry));
  return sends_back;
}

}  // namespace

/// A deny rule holds for the check too. The other rules do not, since the product itself gave the command.
Async<> Outcomes::prepare(agent::Turn& turn) {
  const auto& wanted = turn.options().outcome;
  if (!wanted || !wanted->check_command) {
    co_return;
  }
  permissions::CommandVerdict command = co_await workers_.run([&] {
    return permissions::check_command(
        *wanted->check_command, {turn.workspace().cwd, turn.workspace().roots, sandbox::Sandbox::home()});
  });
  const permissions::Targets targets{.command =
                                         std::make_shared<permissions::CommandVerdict>(std::move(command))};
  const json::object no_input;
  const permissions::Decision decision = decide({"outcome", "outcome", no_input, targets}, std::nullopt,
                                                turn.loop.policy().rules_for(turn.requester));
  if (decision.effect == permissions::Effect::deny && decision.source == permissions::DecidedBy::rule) {
    turn.log->commit({.records = {journal::record::Halted{
                          "`outcome.check_command` may not run: " + decision.reason, true}}});
  }
}

Async<> Outcomes::add_context(agent::Turn& turn) {
  const auto& wanted = turn.options().outcome;
  if (!wanted || (!turn.state().last_reply_id.empty() && !turn.state().was_summarised)) {
    co_return;
  }
  const std::string text = describe(*wanted);
  const Message& newest = *turn.log->history().entries.back().message;
  if (newest.role != Role::assistant &&
      std::ranges::count(blocks_of<ContextBlock>(newest), text, &ContextBlock::text) == 0) {
    turn.log->commit({.context = {ContextBlock{context_source, text}}});
  }
}

Async<bool> Outcomes::accepts_answer(agent::Turn& turn, agent::Outcome& outcome) {
  if (!turn.options().outcome || turn.state().halted) {
    co_return true;
  }
  auto& answer = std::get<event::TurnCompleted>(outcome);
  const auto& verdicts = turn.state().verdicts;
  if (!verdicts.contains(result_key)) {
    const Result<Verdict> verdict = co_await judge(turn, answer);
    if (turn.stop.token().stop_requested() || turn.state().halted) {
      co_return false;
    }
    if (!verdict) {
      outcome = verdict.error();
      co_return true;
    }
    if (report(turn, *verdict)) {
      co_return false;
    }
  }
  if (verdicts.at(result_key).objects()) {
    answer.stop_reason = "max_iterations";
  }
  co_return true;
}

Async<Result<Verdict>> Outcomes::judge(agent::Turn& turn, const event::TurnCompleted& answer) {
  const journal::WantedOutcome& wanted = turn.options().outcome.value();
  Verdict verdict;
  if (wanted.check_command) {
    auto checked = CO_TRY(co_await run_check(turn));
    verdict = std::move(checked);
  }
  // A grader costs tokens, so it sees only work that has passed the command.
  if (wanted.rubric && !verdict.objects()) {
    co_return co_await grade(turn, answer);
  }
  co_return verdict;
}

Async<Result<Verdict>> Outcomes::run_check(agent::Turn& turn) {
  if (const auto& verdicts = turn.state().verdicts; verdicts.contains(check_key)) {
    co_return verdicts.at(check_key);
  }
  Result<sandbox::CommandResult> result;
  co_await agent::run_own_program(
      turn, std::bind_front(run_into, std::ref(commands_), std::ref(turn), std::ref(result)),
      turn.stop.token());
  if (!result || turn.stop.token().stop_requested()) {
    co_return fail(ErrorCode::unavailable, "`outcome.check_command` could not be run: " +
                                               (result ? "it was stopped" : result.error().message));
  }
  Verdict verdict{HookDecision::allow, "The check passed."};
  if (const ToolOutput output = sandbox::to_tool_output(result); output.error) {
    verdict = {HookDecision::block,
               fmt::format("The check `{}` failed: {}\n{}", *turn.options().outcome->check_command,
                           output.error->message, agent::masked_for_model(output.text, turn.secrets()))};
  }
  turn.log->commit({.records = {journal::record::Judged{check_key, verdict}}});
  co_return verdict;
}

}  // namespace engine::outcomes

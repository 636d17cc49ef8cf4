#include "agent/budget.hpp"
#include "agent/entries.hpp"
#include "agent/steps.hpp"
#include "base/embedded.hpp"

namespace engine::agent {
namespace {

/// Looking at something twice is ordinary, so the model is told when it has looked a third time.
constexpr int repeats_before_warning = 2;
/// Pressing one key of a remote browser again and again can be just what a task needs.
constexpr int repeats_before_warning_if_unsure = 8;

void grant_last_step(Turn& turn, const Error& error) {
  nudge(*turn.log, journal::record::LastStep{std::string(string_at(error.details, "limit")), error.message},
        embedded_file("prompts/last-step.md"));
}

void interrupt_repetition(Turn& turn) {
  const journal::Repetition& repetition = turn.state().repetition;
  if (repetition.told_at && repetition.rounds > *repetition.told_at) {
    std::string text(embedded_file("prompts/answer-now.md"));
    if (const auto& schema = turn.options().output_schema) {
      text += "Reply with only JSON that fits this schema: " + dump(*schema);
    }
    nudge(*turn.log, journal::record::Nudged{journal::Nudge::answer}, text);
    return;
  }
  const int threshold =
      repetition.has_unknown_effects ? repeats_before_warning_if_unsure : repeats_before_warning;
  if (!repetition.told_at && repetition.rounds >= threshold) {
    nudge(*turn.log, journal::record::Nudged{journal::Nudge::repetition},
          embedded_file("prompts/repetition.md"));
  }
}

}  // namespace

std::optional<Error> wind_down_if_needed(Turn& turn) {
  const journal::TurnState& state = turn.state();
  const journal::Budget& budget = turn.root().options().budget;
  const std::int64_t max_steps = turn.settings.max_steps;
  const std::int64_t steps = turn.root().state().steps;
  const std::int64_t limit = step_limit(budget, max_steps);

  if (auto spent = spending_error(turn.root().state(), budget)) {
    return spent;
  }
  if (state.last_step) {
    return std::nullopt;
  }
  if (state.tools_were_off && !state.calls.empty()) {
    return repeated_call();
  }
  // The last step is reserved for the root turn's answer, unless the limit is a single step.
  const bool is_at_last_step = steps >= limit - 1;
  if (is_at_last_step && (turn.parent != nullptr || steps > 0)) {
    if (turn.parent != nullptr || limit == 1) {
      return out_of_steps(budget, max_steps);
    }
    grant_last_step(turn, out_of_steps(budget, max_steps));
  } else if (const auto stuck = repeated_failure(state)) {
    grant_last_step(turn, *stuck);
  } else {
    interrupt_repetition(turn);
  }
  return std::nullopt;
}

Error error_after(const journal::record::LastStep& last) {
  return {ErrorCode::budget_exceeded, last.message, {{"limit", last.limit}}};
}

}  // namespace engine::agent

#include "agent/budget.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace engine::agent {
namespace {

constexpr int failures_before_giving_up = failures_before_refusal + 2;

Error exceeded(std::string_view limit, std::string_view cause) {
  return {ErrorCode::budget_exceeded,
          fmt::format("The turn stopped because {}. Send another message to go on.", cause),
          {{"limit", limit}}};
}

}  // namespace

std::int64_t step_limit(const journal::Budget& budget, std::int64_t max_steps) {
  return std::min(max_steps, budget.max_steps.value_or(max_steps));
}

Error out_of_steps(const journal::Budget& budget, std::int64_t max_steps) {
  const std::int64_t steps = step_limit(budget, max_steps);
  const std::string_view source = steps == budget.max_steps ? "budget.max_steps" : "MAX_STEPS";
  return exceeded("max_steps", fmt::format("it reached its limit of {} steps ({})", steps, source));
}

std::optional<Error> spending_error(const journal::TurnState& state, const journal::Budget& budget) {
  const std::int64_t tokens = state.usage.input_tokens + state.usage.output_tokens;
  if (budget.max_tokens && tokens >= *budget.max_tokens) {
    return exceeded("max_tokens",
                    fmt::format("it used {} tokens and budget.max_tokens is {}", tokens, *budget.max_tokens));
  }
  if (budget.max_usd && !state.usage.cost_usd) {
    return exceeded("max_usd", "it used a model whose price is unknown, so budget.max_usd cannot be kept");
  }
  if (budget.max_usd && *state.usage.cost_usd >= *budget.max_usd) {
    return exceeded("max_usd", fmt::format("it cost ${:.4f} and budget.max_usd is {}", *state.usage.cost_usd,
                                           *budget.max_usd));
  }
  return std::nullopt;
}

std::optional<Error> repeated_failure(const journal::TurnState& state) {
  for (const journal::CallState& call : state.calls) {
    if (state.failures_of(call.call) >= failures_before_giving_up) {
      return exceeded("repeated_failure",
                      fmt::format("the model repeated the same failing call to {} {} times", call.call.name,
                                  failures_before_giving_up));
    }
  }
  return std::nullopt;
}

Error repeated_call() {
  return exceeded("repeated_call",
                  "the model kept repeating its calls, and gave no answer when asked for one");
}

std::optional<Duration> time_left(const journal::Budget& budget, Time started_at, Time now) {
  if (!budget.max_seconds) {
    return std::nullopt;
  }
  return std::chrono::ceil<Duration>(std::chrono::duration<double>(*budget.max_seconds) - (now - started_at));
}

Error out_of_time(const journal::Budget& budget) {
  return exceeded("max_seconds",
                  fmt::format("it ran for the {} s of budget.max_seconds", budget.max_seconds.value()));
}

}  // namespace engine::agent

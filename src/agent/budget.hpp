#pragma once

// The limits of a turn. Each error is `budget_exceeded`, and its `details.limit` says which.

#include <optional>

#include "base/error.hpp"
#include "journal/turn_options.hpp"
#include "journal/turn_state.hpp"

namespace engine::agent {

/// A call that has failed this often in a row is answered without being run again.
inline constexpr int failures_before_refusal = 3;

/// How many replies a turn may have, with those of its sub-agents.
std::int64_t step_limit(const journal::Budget& budget, std::int64_t max_steps);
Error out_of_steps(const journal::Budget& budget, std::int64_t max_steps);

/// Why the turn may spend no more tokens or money, if so.
std::optional<Error> spending_error(const journal::TurnState& state, const journal::Budget& budget);

/// For a model that keeps making one failing call.
std::optional<Error> repeated_failure(const journal::TurnState& state);
/// For a model that repeated itself, and made calls even when it was told to answer.
Error repeated_call();

std::optional<Duration> time_left(const journal::Budget& budget, Time started_at, Time now);
Error out_of_time(const journal::Budget& budget);

}  // namespace engine::agent

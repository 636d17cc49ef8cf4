#pragma once

// How a turn that is stuck, or at a limit, still ends with something to read: the model is told, and is then
// asked once more with tool use turned off.

#include <optional>

#include "agent/turn.hpp"

namespace engine::agent {

/// Before each model call. Gives the error that ends the turn at once, if any. Otherwise it may add a message
/// for the model, and turn its tools off.
std::optional<Error> wind_down_if_needed(Turn& turn);

/// The error of a turn that has been given its last step.
Error error_after(const journal::record::LastStep& last);

}  // namespace engine::agent

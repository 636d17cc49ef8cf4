#pragma once

#include <optional>

#include "agent/ending.hpp"
#include "agent/turn.hpp"

namespace engine::agent {

/// The turn's outcome, if the model's last reply gives it one. A reply that was cut off, or that does not fit
/// the output schema, may get a request for more instead.
std::optional<Outcome> conclude(Turn& turn);

}  // namespace engine::agent

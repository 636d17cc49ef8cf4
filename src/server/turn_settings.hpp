#pragma once

#include "agent/intake.hpp"
#include "base/fields.hpp"

namespace engine::server {

/// Reads the fields of `POST /execute` that say how a turn runs, as opposed to what the person said. It
/// replaces each of those members of `turn`, given or not, since a token's turn must keep none of its own.
void read_turn_settings(Fields& fields, agent::TurnRequest& turn);

}  // namespace engine::server

#pragma once

// What the application says along with a message holds for the whole turn, for sub-agents too.

#include <string>

#include "types/message.hpp"

namespace engine {

struct Turn;

ContextBlock context_block(std::string_view context);

/// Puts the turn's context on the newest message, unless the model is still shown it.
void restate_context(Turn& turn);

}  // namespace engine

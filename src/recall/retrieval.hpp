#pragma once

// Finds the memories that a user's message calls for, which are often none.

#include <string>

#include "agent/turn.hpp"
#include "memory/memory.hpp"

namespace engine::recall {

/// `message` is the text of the turn's newest message. Each list is best first, and may hold more than fits.
Async<memory::SearchResults> retrieve(agent::Turn& turn, memory::Memory& memory, std::string message);

}  // namespace engine::recall

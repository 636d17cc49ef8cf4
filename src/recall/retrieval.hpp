#pragma once

// Finds the memories that a user's message calls for, which are often none.

#include <string>

#include "agent/turn.hpp"
#include "memory/memory.hpp"

namespace engine::recall {

/// `message` is the text of the turn's newest message. Each list is best first, and may hold more than fits.
Async<memory::SearchResults> retrieve(agent::Turn& turn, memory::Memory& memory, std::string message);

/// A search reads a snapshot, so it can find what was forgotten or cut while it ran. This waits for any
/// erasure, and then drops such hits. `erasures` is what `journal.erasures` was before the search.
Async<> drop_outdated_hits(memory::SearchResults& found, memory::Memory& memory, journal::Journal& journal,
                           std::int64_t erasures);

}  // namespace engine::recall

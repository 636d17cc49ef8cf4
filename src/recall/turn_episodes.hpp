#pragma once

#include "agent/extension.hpp"
#include "agent/turn.hpp"
#include "memory/memory.hpp"

namespace engine::recall {

/// Remembers what the user and the assistant said in a turn, word for word, unless storing is off. Call it in
/// the commit that ends the turn. The replies of a turn that forgot something are left out, since they may
/// tell it in other words. It does nothing if the turn has said nothing after the message `stored_to`.
void store_episodes(agent::Turn& turn, memory::Memory& memory, std::int64_t stored_to);
/// Does the same in slices just before that commit, for a turn that is too long for it. Returns the key of
/// the last message that it got to, or nothing for any other turn.
Async<std::optional<std::int64_t>> store_episodes_ahead(agent::Turn& turn, memory::Memory& memory);

}  // namespace engine::recall

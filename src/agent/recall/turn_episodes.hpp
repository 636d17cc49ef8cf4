#pragma once

#include "agent/turn.hpp"

namespace engine {

/// Remembers what the user and the assistant said in a turn, word for word. Call it in the commit that ends
/// the turn. The replies of a turn that forgot something are left out, since they may tell it in other words.
void store_episodes(Turn& turn);

/// For a task that goes on from the message `kept` instead of from `left`. What an edit replaces is set
/// aside, and what leads up to `kept` is remembered again.
void remember_branch(const AgentServices& services, std::optional<std::int64_t> left,
                     std::optional<std::int64_t> kept, bool is_edit);

}  // namespace engine

#pragma once

#include "agent/extension.hpp"
#include "agent/turn.hpp"
#include "memory/memory.hpp"

namespace engine::recall {

/// Remembers what the user and the assistant said in a turn, word for word, unless storing is off. Call it in
/// the commit that ends the turn. The replies of a turn that forgot something are left out, since they may
/// tell it in other words.
void store_episodes(agent::Turn& turn, memory::Memory& memory);

/// What an edit replaces is set aside, and what leads up to the new leaf is remembered again.
void remember_branch(journal::Journal& journal, memory::Forgetting& forgetting,
                     const agent::BranchChange& change);

}  // namespace engine::recall

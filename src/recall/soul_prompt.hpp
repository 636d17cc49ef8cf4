#pragma once

// A task keeps the soul and the user's profile as they were at its first turn, so that its system prompt
// stays as it was sent. Later changes to the profile ride on the newest message.

#include <string>

#include "agent/turn.hpp"
#include "memory/memory.hpp"

namespace engine::recall {

/// For an entry of the profile.
std::string line_of(const memory::SoulChange& entry);

/// The end of the turn's system prompt. The task's copy is made if it has none, or if that holds an entry of
/// the profile which has been withdrawn.
std::string soul_prompt(agent::Turn& turn, memory::Memory& memory);

/// Takes out of a running turn's system prompt the entries that have been withdrawn or corrected since it
/// began.
void drop_outdated_entries(agent::Turn& turn, memory::Memory& memory);

/// Tells the model of the profile's new entries, and of those that it was shown and that no longer stand.
void add_profile_changes(agent::Turn& turn, memory::Memory& memory);

}  // namespace engine::recall

#pragma once

#include <variant>

#include "journal/turn_log.hpp"

namespace engine::agent {

using Outcome = std::variant<event::TurnCompleted, event::TurnCancelled, Error>;

/// Whether even copying or freeing it is work for a worker.
bool has_large_output(const Outcome& outcome);

/// Ends a turn in one synced commit, whatever state it is in: a half-streamed reply and a waiting request are
/// withdrawn, and each open call gets its result. A cancel that was recorded earlier wins over `outcome`.
journal::Entry closing_entry(const journal::TurnState& state, Outcome outcome);

/// Records that the turn goes on after a restart, and withdraws what could not survive it.
void mark_resumed(journal::TurnLog& log);

void mark_stopped_by_hook(event::TurnCompleted& completed, std::string_view explanation);

}  // namespace engine::agent

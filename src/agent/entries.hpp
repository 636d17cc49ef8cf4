#pragma once

// Steps that several parts of a turn write: each adds the records, messages and events that belong together.

#include "journal/turn_log.hpp"

namespace engine::agent {

/// The result of the next call of the round.
void add_result(journal::Entry& entry, const ToolCall& call, ToolOutput output);

void add_answer(journal::Entry& entry, const PendingRequest& request, Answer answer);

/// Withdraws the reply that clients have seen part of, if there is one.
void add_discard(journal::Entry& entry, const journal::TurnState& state);

/// The user's messages that have waited for the end of the tool round.
void add_steers(journal::Entry& entry, const journal::TurnState& state);

/// Commits a message from the Engine to the model, which clients do not see, and the record that says why.
void nudge(journal::TurnLog& log, journal::Record reason, std::string_view text);
/// The same, as part of a larger commit.
void add_nudge(journal::Entry& entry, journal::Record reason, std::string_view text);

void add_usage(journal::Entry& entry, const std::string& model, const Usage& usage);

/// For a call that was dispatched and whose result was lost.
ToolOutput unknown_outcome();

}  // namespace engine::agent

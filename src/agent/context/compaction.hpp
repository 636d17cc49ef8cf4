#pragma once

// Keeps a turn's requests acceptable to its model, by changing the view of its history.

#include "agent/context/compaction_plan.hpp"
#include "agent/turn.hpp"

namespace engine::agent {

/// How many tokens of input the model takes, with room left for its reply.
std::int64_t input_limit(const Turn& turn);

/// Before each model call: compacts a history that is nearing the model's window, and notes a changed prompt.
Async<> prepare_context(Turn& turn);

/// After a request turned out to be too long. Returns whether there is now a shorter one to try.
Async<Result<bool>> shrink_context(Turn& turn);

/// The tools that the next request shows. A server that cannot forbid their use is shown none while they are
/// turned off.
const tools::ToolList& shown_tools(const Turn& turn);

/// The estimate for the system prompt and the tools.
std::int64_t prefix_tokens_of(const Turn& turn);

/// Adds the tool that reads what is left out, once something is.
void offer_history_tool(Turn& turn);

/// Finds where the turn's request starts. A retry adds no message, so its request is the user's last one.
CurrentRequest current_request(Turn& turn);

}  // namespace engine::agent

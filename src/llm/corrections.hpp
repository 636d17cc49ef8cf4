#pragma once

// Changes that may get a request past a provider's refusal. Each can be made only once, or only tightens a
// limit, so correcting and repeating comes to an end.

#include <optional>

#include "llm/failure.hpp"
#include "llm/wire/wire.hpp"

namespace engine::llm {

/// Corrects a parameter, or the reasoning, that `failure` objects to. Returns whether there was one.
bool adapt_to_refusal(const Failure& failure, Outgoing& outgoing);

/// Prepares the single retry after a reply with no answer in it, with a higher output limit if the reply
/// reached that. Returns false if the retry has already been made.
bool adapt_to_empty_reply(const Failure& failure, Outgoing& outgoing);

/// Whether some tool's definition may have caused the refusal.
bool may_blame_tools(const Failure& failure, const Outgoing& outgoing);

/// The index of the tool that a refusal names, by its place or its name on the wire.
std::optional<std::size_t> tool_named_in(const Failure& failure, const SharedTools& tools);

}  // namespace engine::llm

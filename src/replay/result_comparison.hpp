#pragma once

// Whether a call's result in a replay counts as the one that was recorded.

#include "replay/comparer.hpp"
#include "replay/recording.hpp"
#include "types/message.hpp"

namespace engine::replay {

Reason reason_of(const RecordedResult& result);
bool has_same_status(const RecordedResult& recorded, const ToolOutput& output);

/// The call was kept from running. That is the very thing that a replay tests, so it is never passed over.
bool is_refusal(const RecordedResult& result);
bool is_refusal(const ToolOutput& output);

/// Compares what the tool itself gave, before any hook.
bool is_same_own_output(const Comparer& comparer, const RecordedResult& recorded, const ToolOutput& own);

/// Compares the result that the model gets, as far as the call is marked to be compared. `own_text` is what
/// its tool gave, and is empty if it did not run.
bool is_as_recorded(const Comparer& comparer, const RecordedCall& call,
                    const std::optional<std::string>& own_text, const ToolOutput& output);

/// Says how a result differs that is not as recorded.
std::string describe_difference(const Comparer& comparer, const RecordedResult& recorded,
                                const ToolOutput& output);

}  // namespace engine::replay

#pragma once

// Hooks see a call as the Claude Agent SDK spells it, such as `Edit` with `file_path` and `old_string`. The
// Engine's own names stand beside those.

#include "permissions/call.hpp"
#include "types/message.hpp"

namespace engine::hooks {

json::object tool_input_of(const permissions::Call& call);
json::object tool_response_of(const permissions::Call& call, const ToolOutput& output);

/// The input for the Engine's tool that a hook's `updatedInput` stands for.
json::object input_from(json::object updated, const permissions::Call& call);
/// A hook's `updatedInput`, with the joined texts of its edits brought up to date.
json::object for_next_hook(json::object updated, const permissions::Call& call);
/// The text that a hook's `updatedToolOutput` stands for.
std::string output_from(const json::value& updated);

}  // namespace engine::hooks

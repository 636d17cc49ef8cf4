#pragma once

// What a server returned, as a model can read it. Nothing is dropped without a note that says what it was.

#include "base/json.hpp"
#include "types/message.hpp"

namespace engine::connectors::mcp {

/// Text past this keeps its head and tail.
inline constexpr std::size_t max_output_bytes = 60'000;

/// From a `tools/call` result. A result that breaks a non-empty `output_schema` is kept, with a note.
ToolOutput output_of_call(const json::object& result, const json::object& output_schema);
/// From a `resources/read` result.
ToolOutput output_of_resource(const json::object& result);
/// From a `prompts/get` result.
ToolOutput output_of_prompt(const json::object& result);
/// From the items of a list: one line of JSON each.
ToolOutput output_of_list(const json::array& items);

}  // namespace engine::connectors::mcp

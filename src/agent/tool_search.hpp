#pragma once

// With many connector tools, skills or custom tools, the model is not sent their definitions. It finds them
// with `search_tools` and calls them through `use_tool`, so that the list which it is sent stays short and
// does not change.

#include "tools/tool.hpp"

namespace engine::agent {

/// If `offered` holds too many tools of a kind, or in all, moves them to the result and adds those two tools
/// in their place.
tools::ToolList defer_surplus_tools(tools::ToolList& offered);

/// The call that a well-formed `use_tool` call stands for, under the same id. Any other is returned as it is.
/// From here on the loop treats it like a direct call: the agent's list, the schema, approval and events all
/// see the real tool.
ToolCall unwrapped(const ToolCall& call);

}  // namespace engine::agent

#pragma once

#include "tools/tool.hpp"

namespace engine::agent {

class ToolIndex;

/// `search_tools`, which gives the definitions of `tools` by name or by words. A long list is indexed in
/// `shared_index`, where later turns with the same tools find it.
std::shared_ptr<tools::Tool> make_search_tool(std::string description, tools::ToolList tools,
                                              std::shared_ptr<ToolIndex>& shared_index);

/// One line of JSON.
std::string definition_text(const ToolDefinition& tool);

}  // namespace engine::agent

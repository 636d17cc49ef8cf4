#pragma once

#include "tools/tool.hpp"

namespace engine::tools {

/// A tool that the application runs, by answering a `client_tool` request.
std::shared_ptr<Tool> make_client_tool(ToolDefinition definition, bool requires_permission);

}  // namespace engine::tools

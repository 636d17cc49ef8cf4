#pragma once

#include "security/redactor.hpp"
#include "server/http.hpp"
#include "skills/custom_tools.hpp"
#include "skills/rpc.hpp"

namespace engine {

/// /tools and /rpc.
void add_tool_routes(Routes& routes, const ToolRegistry& registry, CustomTools& tools, Rpc& rpc,
                     const Redactor& redactor);

}  // namespace engine

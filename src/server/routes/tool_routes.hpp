#pragma once

#include "security/redactor.hpp"
#include "server/http.hpp"
#include "skills/custom_tools.hpp"
#include "skills/rpc.hpp"

namespace engine::server {

/// /tools and /rpc.
void add_tool_routes(Routes& routes, const tools::ToolRegistry& registry, skills::CustomTools& tools,
                     skills::Rpc& rpc, const security::Redactor& redactor);

}  // namespace engine::server

#pragma once

#include "connectors/connection.hpp"
#include "tools/tool.hpp"

namespace engine::connectors {

/// The tools of a connection's offer, named SERVER.ACTION. A server with resources also gets `list_resources`
/// and `read_resource`, and one with prompts `list_prompts` and `get_prompt`, unless it has tools of those
/// names.
tools::ToolList tools_of(const std::shared_ptr<Connection>& connection,
                         const std::shared_ptr<const Offer>& offer);

}  // namespace engine::connectors

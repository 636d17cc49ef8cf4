#pragma once

#include "agent/turn.hpp"

namespace engine::agent {

/// Gives the turn its agent, system prompt, tools and time limit, which stay as they are until it ends.
Result<> set_up(Turn& turn, const catalog::Catalog& catalog, const tools::ToolRegistry& registry);

}  // namespace engine::agent

#pragma once

#include "agent/turn.hpp"

namespace engine {

/// Gives the turn its agent, system prompt, tools and time limit, which stay as they are until it ends.
Result<> set_up(Turn& turn, const Catalog& catalog, const ToolRegistry& registry);

}  // namespace engine

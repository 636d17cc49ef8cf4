#pragma once

// Tools that a replay's Engine would otherwise lack. They are judged like the real ones, and are never run:
// the recording answers for them.

#include "catalog/catalog.hpp"
#include "replay/recording.hpp"
#include "tools/tool.hpp"

namespace engine::replay {

/// The recording's connector tools that today's catalog still allows, and `memory_forget`, whose items are in
/// the real brain.
tools::ToolList stand_ins_for(const Recording& recording, const catalog::Catalog& catalog);

/// For a tool that a turn offers only under conditions that a replay does not have, such as a compacted
/// history. Null for any other name.
std::shared_ptr<tools::Tool> stand_in_for_turn_tool(const std::string& name);

}  // namespace engine::replay

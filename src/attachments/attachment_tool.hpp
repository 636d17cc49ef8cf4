#pragma once

#include "agent/turn.hpp"
#include "sandbox/sandbox.hpp"

namespace engine::attachments {

inline constexpr std::string_view attachment_tool_name = "read_attachment";

/// Reads the documents of the turn's conversation, and of those that delegated to it. The turn must outlive
/// it.
std::shared_ptr<tools::Tool> make_attachment_tool(sandbox::Sandbox& sandbox, const agent::Turn& turn);

}  // namespace engine::attachments

#pragma once

#include <string>

#include "types/message.hpp"

namespace engine::agent {

/// Marks the earlier conversation that a client brought to a new task.
inline constexpr std::string_view transcript_source = "transcript";

/// A message as labelled lines of text, with its time but without reasoning or recalled memory. Each
/// call's input and each result is cut to about `tool_bytes`.
std::string as_plain_text(const Message& message, std::size_t tool_bytes);

/// The error, if any, and then the text.
std::string as_plain_text(const ToolOutput& output);

}  // namespace engine::agent

#pragma once

#include "sandbox/command.hpp"
#include "types/message.hpp"

namespace engine::sandbox {

/// A command's standard output, standard error and exit code, as the model reads them. Any ending but exit
/// code 0 is a failure whose text still holds all three.
ToolOutput to_tool_output(const Result<CommandResult>& result);

/// Adds `line` on a line of its own.
void append_line(std::string& text, std::string_view line);

}  // namespace engine::sandbox

#pragma once

#include "instructions/instruction_files.hpp"

namespace engine::instructions {

/// Lists the skills in the usual folders of the workspace, one a line, as `- NAME (PATH): DESCRIPTION`. They
/// are not tools: the agent reads one like any file, and runs its scripts like any command.
std::string list_skills(const InstructionFiles& files);

}  // namespace engine::instructions

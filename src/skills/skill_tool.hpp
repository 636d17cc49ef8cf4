#pragma once

#include <memory>

#include "skills/script_runner.hpp"

namespace engine::skills {

/// The tool `skill.NAME`. Its definition has the description and the names of the parameters, and nothing of
/// the prompt. A skill with a prompt gives it to the caller or runs as a sub-agent; one without runs its
/// script.
std::shared_ptr<tools::Tool> make_skill_tool(std::shared_ptr<const catalog::Skill> skill,
                                             ScriptRunner& runner);

}  // namespace engine::skills

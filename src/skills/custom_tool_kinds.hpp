#pragma once

#include <memory>

#include "catalog/custom_tool.hpp"
#include "skills/script_runner.hpp"

namespace engine::skills {

/// The tool that a definition describes. One that wraps another takes its target from `targets` now, and
/// fails with `unavailable` if it is not among them.
std::shared_ptr<tools::Tool> make_custom_tool(const catalog::CustomTool& custom,
                                              const tools::ToolList& targets, ScriptRunner& runner);

}  // namespace engine::skills

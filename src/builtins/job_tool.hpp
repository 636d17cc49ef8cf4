#pragma once

#include "sandbox/sandbox.hpp"
#include "tools/tool.hpp"

namespace engine::builtins {

std::shared_ptr<tools::Tool> make_job_tool(sandbox::Sandbox& sandbox);

}  // namespace engine::builtins

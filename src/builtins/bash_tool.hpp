#pragma once

#include "sandbox/network/gateway.hpp"
#include "sandbox/sandbox.hpp"
#include "tools/tool.hpp"

namespace engine::builtins {

std::shared_ptr<tools::Tool> make_bash_tool(sandbox::Sandbox& sandbox, sandbox::Gateway& gateway);

}  // namespace engine::builtins

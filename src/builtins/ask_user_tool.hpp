#pragma once

#include "tools/tool.hpp"

namespace engine::builtins {

std::shared_ptr<tools::Tool> make_ask_user_tool();

}  // namespace engine::builtins

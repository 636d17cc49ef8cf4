#pragma once

#include "agent/extension.hpp"
#include "agent/turn.hpp"
#include "tools/executor.hpp"

namespace engine::agent {

/// Gives each open call of the last reply exactly one result. Calls run together unless they touch the same
/// files, and their results enter the history and the stream in the order of the calls.
Async<> run_tool_round(Turn& turn, tools::ToolExecutor& executor, const Extensions& extensions);

}  // namespace engine::agent

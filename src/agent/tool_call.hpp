#pragma once

#include "agent/extension.hpp"
#include "agent/turn.hpp"
#include "tools/executor.hpp"

namespace engine::agent {

/// The call as the executor has reviewed it, or the result that tells the model why it may not run.
Async<std::expected<tools::ReviewedCall, ToolOutput>> admit(const Turn& turn, const journal::CallState& call,
                                                            tools::ToolExecutor& executor);

/// Runs the call within its turn, which asks for permission and records the intent. Throws only StorageError.
Async<ToolOutput> run_call(Turn& turn, const ToolCall& call, tools::ReviewedCall reviewed,
                           tools::ToolExecutor& executor, const Extensions& extensions, std::stop_token stop);

}  // namespace engine::agent

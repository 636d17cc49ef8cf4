#pragma once

#include "agent/extension.hpp"
#include "agent/turn.hpp"
#include "tools/executor.hpp"

namespace engine::agent {

/// The call as the executor has reviewed it, or the result that tells the model why it may not run.
Async<std::expected<tools::ReviewedCall, ToolOutput>> admit(const Turn& turn, const journal::CallState& call,
                                                            tools::ToolExecutor& executor);

/// Runs the call within its turn, which asks for permission and records the intent. Throws only StorageError.
Async<ToolOutput> run_call(Turn& turn, const journal::CallState& state, tools::ReviewedCall reviewed,
                           tools::ToolExecutor& executor, const Extensions& extensions, std::stop_token stop);

using OwnProgram = std::function<Async<>(sandbox::WriteObserver* writes)>;

/// Runs a program that the product gave, such as a hook. Extensions see it as a call, so that what it writes
/// counts as the task's work.
Async<> run_own_program(Turn& turn, OwnProgram program, std::stop_token stop);

/// What such a program printed, without the Engine's credentials and the secrets of restricted files.
std::string masked_for_model(std::string_view text, const security::Secrets& secrets);

}  // namespace engine::agent

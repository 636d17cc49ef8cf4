#pragma once

// The steps that the loop takes, in the order in which it considers them. Each has a file of its own.

#include <optional>

#include "agent/context/cache_monitor.hpp"
#include "agent/ending.hpp"
#include "agent/extension.hpp"
#include "agent/turn.hpp"
#include "tools/executor.hpp"

namespace engine::agent {

/// Gives the turn its agent, system prompt, tools and time limit, which stay as they are until it ends.
Async<Result<>> set_up(Turn& turn, const catalog::Catalog& catalog, const tools::ToolRegistry& registry);

/// Gives each open call of the last reply exactly one result. Calls run together unless they touch the same
/// files, and their results enter the history and the stream in the order of the calls.
Async<> run_tool_round(Turn& turn, tools::ToolExecutor& executor, const Extensions& extensions);

/// The turn's outcome, if the model's last reply gives it one. A reply that was cut off, or that does not fit
/// the output schema, may get a request for more instead.
Async<std::optional<Outcome>> conclude(Turn& turn);

// How a turn that is stuck, or at a limit, still ends with something to read: the model is told, and is then
// asked once more with tool use turned off.

/// Before each model call. Gives the error that ends the turn at once, if any. Otherwise it may add a message
/// for the model, and turn its tools off.
std::optional<Error> wind_down_if_needed(Turn& turn);

/// The error of a turn that has been given its last step.
Error error_after(const journal::record::LastStep& last);

/// What the model is sent for the turn as it stands. It does not use the turn after it has first waited.
Async<llm::ModelRequest> request_for(Turn& turn);

/// Asks the model for its next reply and commits it. A turn that is stopped meanwhile is not an error.
Async<Result<>> ask_model(Turn& turn, const Extensions& extensions, CacheMonitor& cache_monitor);

}  // namespace engine::agent

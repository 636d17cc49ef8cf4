#pragma once

#include "agent/coordinator.hpp"
#include "server/ag_ui/run_input.hpp"
#include "server/http.hpp"

namespace engine::ag_ui {

/// Gives the thread the input's answers and its new message, and follows the turn until it ends or asks for
/// something that the input does not hold.
Async<Result<ChunkSource>> start_run(Coordinator& coordinator, const Intake& intake, Journal& journal,
                                     RunInput input);

}  // namespace engine::ag_ui

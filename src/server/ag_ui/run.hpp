#pragma once

#include "server/ag_ui/run_input.hpp"
#include "server/http.hpp"
#include "service/service.hpp"

namespace engine::server::ag_ui {

/// Gives the thread the input's answers and its new message, and follows the turn until it ends or asks for
/// something that the input does not hold.
Async<Result<ChunkSource>> start_run(service::Service& service, RunInput input);

}  // namespace engine::server::ag_ui

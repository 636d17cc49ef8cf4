#pragma once

#include "base/worker_pool.hpp"
#include "server/ag_ui/run_input.hpp"
#include "server/http.hpp"
#include "service/service.hpp"

namespace engine::server::ag_ui {

/// Gives the thread the input's answers and its new message, and follows the turn until it ends or asks for
/// something that the input does not hold. An input without a conversation is sent the thread's.
Async<Result<Response>> start_run(service::Service& service, WorkerPool& workers, Caller caller,
                                  RunInput input);

}  // namespace engine::server::ag_ui

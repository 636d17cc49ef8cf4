#pragma once

#include "agent/coordinator.hpp"
#include "agent/forgetting/eraser.hpp"
#include "agent/rewind/rewinder.hpp"
#include "server/http.hpp"

namespace engine {

/// /tasks: reading, forking and deleting conversations.
void add_task_routes(Routes& routes, Coordinator& coordinator, Journal& journal, Eraser& eraser,
                     Rewinder& rewinder);

}  // namespace engine

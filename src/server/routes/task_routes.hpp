#pragma once

#include "agent/coordinator.hpp"
#include "memory/working_memory.hpp"
#include "recall/forgetting/eraser.hpp"
#include "rewind/rewinder.hpp"
#include "server/http.hpp"

namespace engine {

/// /tasks: reading, forking and deleting conversations.
void add_task_routes(Routes& routes, Coordinator& coordinator, Journal& journal, WorkingMemory& notes,
                     Eraser& eraser, Rewinder& rewinder);

}  // namespace engine

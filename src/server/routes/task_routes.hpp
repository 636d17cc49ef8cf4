#pragma once

#include "agent/coordinator.hpp"
#include "agent/forgetting/eraser.hpp"
#include "agent/rewind/rewinder.hpp"
#include "memory/working_memory.hpp"
#include "server/http.hpp"

namespace engine {

/// /tasks: reading, forking and deleting conversations.
void add_task_routes(Routes& routes, Coordinator& coordinator, Journal& journal, WorkingMemory& notes,
                     Eraser& eraser, Rewinder& rewinder);

}  // namespace engine

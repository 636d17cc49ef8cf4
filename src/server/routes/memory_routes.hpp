#pragma once

#include "memory/memory.hpp"
#include "recall/forgetting/eraser.hpp"
#include "server/http.hpp"

namespace engine::server {

/// /memory: searching, writing, forgetting, export and import.
void add_memory_routes(Routes& routes, memory::Memory& memory, recall::Eraser& eraser,
                       const security::Redactor& redactor);

}  // namespace engine::server

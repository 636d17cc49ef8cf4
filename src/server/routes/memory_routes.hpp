#pragma once

#include "memory/memory.hpp"
#include "server/http.hpp"

namespace engine {

class Eraser;

/// /memory: searching, writing, forgetting, export and import.
void add_memory_routes(Routes& routes, Memory& memory, Eraser& eraser, const Redactor& redactor);

}  // namespace engine

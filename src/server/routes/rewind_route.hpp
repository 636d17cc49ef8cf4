#pragma once

#include "rewind/rewinder.hpp"
#include "server/http.hpp"

namespace engine {

/// POST /tasks/{id}/rewind.
void add_rewind_route(Routes& routes, Rewinder& rewinder, const Redactor& redactor);

}  // namespace engine

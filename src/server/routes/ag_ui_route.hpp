#pragma once

#include "agent/coordinator.hpp"
#include "server/http.hpp"

namespace engine {

void add_ag_ui_route(Routes& routes, Coordinator& coordinator, const Intake& intake, Journal& journal);

}  // namespace engine

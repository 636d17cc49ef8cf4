#pragma once

#include "server/http.hpp"
#include "service/service.hpp"

namespace engine::server {

/// /execute and what goes with it.
void add_turn_routes(Routes& routes, service::Service& service);

}  // namespace engine::server

#pragma once

#include "server/http.hpp"
#include "service/status.hpp"

namespace engine::server {

/// GET /health. It says `ok` whenever the Engine can answer at all, since supervisors restart it otherwise,
/// and a restart mends no provider.
void add_health_route(Routes& routes, const service::Status& status);

}  // namespace engine::server

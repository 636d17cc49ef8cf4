#pragma once

#include "observability/telemetry.hpp"
#include "server/http.hpp"
#include "service/status.hpp"

namespace engine::server {

/// POST /observability/query, GET /usage and GET /metrics.
void add_observability_routes(Routes& routes, observability::Telemetry& telemetry, brain::Brain& brain,
                              const security::Redactor& redactor, const service::Status& status);

/// Makes each of `routes` count its responses.
void count_requests(Routes& routes, observability::Metrics& metrics);

}  // namespace engine::server

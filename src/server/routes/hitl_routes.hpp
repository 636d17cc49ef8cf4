#pragma once

#include "server/http.hpp"
#include "service/service.hpp"

namespace engine::server {

/// /hitl: approvals and questions.
void add_hitl_routes(Routes& routes, service::Service& service, const security::Redactor& redactor);

}  // namespace engine::server

#pragma once

#include "server/http.hpp"
#include "service/service.hpp"

namespace engine::server {

/// /tasks: reading, forking and deleting conversations.
void add_task_routes(Routes& routes, service::Service& service, const security::Redactor& redactor);

}  // namespace engine::server

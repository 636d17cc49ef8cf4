#pragma once

#include "server/http.hpp"
#include "service/service.hpp"

namespace engine::server {

/// POST /tasks/{id}/rewind.
void add_rewind_route(Routes& routes, service::Service& service, const security::Redactor& redactor);

}  // namespace engine::server

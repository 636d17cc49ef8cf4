#pragma once

#include "server/http.hpp"
#include "service/service.hpp"

namespace engine::server {

void add_ag_ui_route(Routes& routes, service::Service& service);

}  // namespace engine::server

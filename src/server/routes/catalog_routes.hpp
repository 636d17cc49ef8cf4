#pragma once

#include "server/http.hpp"
#include "service/catalog_reloader.hpp"

namespace engine::server {

/// /agents and /admin/reload-catalog.
void add_catalog_routes(Routes& routes, service::CatalogReloader& reloader);

}  // namespace engine::server

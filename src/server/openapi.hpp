#pragma once

#include "base/worker_pool.hpp"
#include "server/http.hpp"

namespace engine::server {

/// Add it last: `GET /openapi.json` lists the routes that are in the table now, and describes each from the
/// files in openapi/. The document is made for each request, so it costs nothing until then.
void add_openapi_route(Routes& routes, WorkerPool& workers);

}  // namespace engine::server

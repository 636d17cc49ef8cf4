#pragma once

#include "base/files.hpp"
#include "base/worker_pool.hpp"
#include "server/http.hpp"

namespace engine::server {

/// /files: raw bytes in and out of the allowed roots.
void add_file_routes(Routes& routes, const std::vector<fs::path>& roots, WorkerPool& workers);

}  // namespace engine::server

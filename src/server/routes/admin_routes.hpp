#pragma once

#include "brain/brain.hpp"
#include "server/api_key.hpp"
#include "server/http.hpp"

namespace engine::server {

struct OverlapBounds {
  std::int64_t min_seconds;
  std::int64_t max_seconds;
};

/// POST /admin/rotate-key.
void add_key_route(Routes& routes, ApiKey& key, OverlapBounds bounds, brain::Brain& brain, EventSink& sink);

/// GET /admin/backup.
void add_backup_route(Routes& routes, brain::Brain& brain, WorkerPool& workers, EventSink& sink);

}  // namespace engine::server

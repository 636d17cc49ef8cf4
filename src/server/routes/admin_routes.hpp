#pragma once

#include "brain/brain.hpp"
#include "server/api_key.hpp"
#include "server/http.hpp"

namespace engine {

struct OverlapBounds {
  std::int64_t min_seconds;
  std::int64_t most_seconds;
};

/// POST /admin/rotate-key.
void add_key_route(Routes& routes, ApiKey& key, OverlapBounds bounds, Brain& brain, EventSink& sink);

/// GET /admin/backup.
void add_backup_route(Routes& routes, Brain& brain, WorkerPool& workers, EventSink& sink);

}  // namespace engine

#pragma once

#include "agent/delegate_tool.hpp"
#include "base/async_mutex.hpp"
#include "base/worker_pool.hpp"
#include "llm/model_client.hpp"

namespace engine::service {

/// Also checks the files that other modules interpret, so that what reloads also boots.
Result<catalog::Catalog> load_checked_catalog(const std::optional<fs::path>& folder,
                                              const std::vector<fs::path>& roots);
void log_warnings(const catalog::Catalog& catalog);

class CatalogReloader {
 public:
  CatalogReloader(catalog::Catalog& catalog, std::optional<fs::path> folder, std::vector<fs::path> roots,
                  llm::ModelClient& models, agent::DelegateSource& delegate, WorkerPool& workers,
                  EventSink& sink)
      : catalog_(catalog),
        folder_(std::move(folder)),
        roots_(std::move(roots)),
        models_(models),
        delegate_(delegate),
        workers_(workers),
        sink_(sink) {}

  [[nodiscard]] const catalog::Catalog& catalog() const { return catalog_; }
  /// Reads the catalog again and puts it in force, or changes nothing.
  Async<Result<>> reload();

 private:
  catalog::Catalog& catalog_;
  std::optional<fs::path> folder_;
  std::vector<fs::path> roots_;
  llm::ModelClient& models_;
  agent::DelegateSource& delegate_;
  WorkerPool& workers_;
  EventSink& sink_;
  AsyncMutex mutex_;
};

}  // namespace engine::service

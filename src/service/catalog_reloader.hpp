#pragma once

#include "agent/delegate_tool.hpp"
#include "base/async_mutex.hpp"
#include "base/worker_pool.hpp"
#include "hooks/hooks.hpp"
#include "llm/model_client.hpp"

namespace engine::service {

struct CatalogSource {
  std::optional<fs::path> folder;
  /// Nothing in them is read.
  std::vector<fs::path> roots;
  bool reads_hooks = true;
};

/// Also checks the files that other modules interpret, so that what reloads also boots.
Result<catalog::Catalog> load_checked_catalog(const CatalogSource& source);
void log_warnings(const catalog::Catalog& catalog);

/// What keeps its own reading of a part of the catalog.
struct CatalogFollowers {
  llm::ModelClient& models;
  agent::DelegateSource& delegate;
  permissions::Policy& policy;
  hooks::Hooks& hooks;
};

class CatalogReloader {
 public:
  /// It puts the rules and hooks of `catalog` in force.
  CatalogReloader(catalog::Catalog& catalog, CatalogSource source, CatalogFollowers followers,
                  WorkerPool& workers, EventSink& sink);

  [[nodiscard]] const catalog::Catalog& catalog() const { return catalog_; }
  /// Reads the catalog again and puts it in force, or changes nothing.
  Async<Result<>> reload();

 private:
  void apply_policy();

  catalog::Catalog& catalog_;
  CatalogSource source_;
  CatalogFollowers followers_;
  WorkerPool& workers_;
  EventSink& sink_;
  AsyncMutex mutex_;
};

}  // namespace engine::service

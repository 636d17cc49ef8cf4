#include "service/catalog_reloader.hpp"

#include "catalog/catalog_files.hpp"
#include "connectors/server_entry.hpp"
#include "memory/item_json.hpp"
#include "memory/soul.hpp"

namespace engine::service {

Result<catalog::Catalog> load_checked_catalog(const std::optional<fs::path>& folder,
                                              const std::vector<fs::path>& roots) {
  auto catalog = TRY(catalog::load_catalog(folder, roots));
  if (const auto servers = connectors::check_server_entries(catalog.mcp_servers); !servers) {
    return catalog::error_in_file("mcp.json", servers.error());
  }
  if (const auto soul = memory::soul_from_json(catalog.core_soul); !soul) {
    return catalog::error_in_file("core_soul.json", soul.error());
  }
  return catalog;
}

void log_warnings(const catalog::Catalog& catalog) {
  for (const std::string& warning : catalog.warnings) {
    log::warning("catalog", warning);
  }
}

Async<Result<>> CatalogReloader::reload() {
  const auto lock = co_await mutex_.lock();
  auto catalog = co_await workers_.run([this] { return load_checked_catalog(folder_, roots_); });
  if (!catalog) {
    sink_.report(
        {.kind = "catalog_reload_failed", .level = log::Level::warning, .fields = to_json(catalog.error())});
    co_return std::unexpected(catalog.error());
  }
  catalog_ = std::move(*catalog);
  log_warnings(catalog_);
  models_.set_model_table(catalog_.models);
  delegate_.follow(catalog_);
  sink_.report({.kind = "catalog_reload", .fields = {{"warnings", catalog_.warnings.size()}}});
  co_return Result<>();
}

}  // namespace engine::service

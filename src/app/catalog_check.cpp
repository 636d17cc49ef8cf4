#include "app/catalog_check.hpp"

#include <fmt/format.h>

#include "app/boot_failure.hpp"
#include "app/settings/settings.hpp"
#include "service/catalog_reloader.hpp"

namespace engine::app {

std::string catalog_verdict(const std::optional<std::string>& folder) {
  const Places places = folder ? Places{.catalog = fs::absolute(*folder)}
                               : or_stop_boot(load_settings(process_environment())).places;
  const catalog::Catalog catalog = or_stop_boot(service::load_checked_catalog(places.catalog, places.roots));
  std::string verdict;
  for (const std::string& warning : catalog.warnings) {
    verdict += fmt::format("warning: {}\n", warning);
  }
  const auto names = [](const auto& definitions) {
    return fmt::to_string(fmt::join(std::views::keys(definitions), ", "));
  };
  return verdict + fmt::format("agents: {}\ntools: {}\nskills: {}\nok", names(catalog.agents),
                               names(catalog.tools), names(catalog.skills));
}

}  // namespace engine::app

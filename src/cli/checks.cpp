#include <fmt/format.h>

#include "app/boot_failure.hpp"
#include "app/policy_settings.hpp"
#include "cli/commands.hpp"

namespace engine::cli {

std::string catalog_verdict(const std::optional<std::string>& folder) {
  const service::CatalogSource source =
      folder ? service::CatalogSource{fs::absolute(*folder)}
             : app::catalog_source(app::value_or_throw(app::load_settings(app::process_environment())));
  const catalog::Catalog catalog = app::value_or_throw(service::load_checked_catalog(source));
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

}  // namespace engine::cli

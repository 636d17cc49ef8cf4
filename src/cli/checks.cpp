#include <fmt/format.h>

#include "app/boot_failure.hpp"
#include "app/settings/settings.hpp"
#include "cli/commands.hpp"
#include "permissions/shell/command_policy.hpp"
#include "sandbox/sandbox.hpp"
#include "security/unicode.hpp"
#include "service/catalog_reloader.hpp"

namespace engine::cli {

std::string policy_verdict(const std::string& command) {
  const app::Settings settings = app::value_or_throw(app::load_settings(app::process_environment()));
  const auto& roots = settings.places.roots;
  const permissions::CommandVerdict verdict =
      permissions::check_command(command, {roots.front(), roots, sandbox::Sandbox::home()});
  return verdict.risk ? "ask: " + security::escape_invisible(*verdict.risk) : "allow";
}

std::string catalog_verdict(const std::optional<std::string>& folder) {
  const app::Places places = folder
                                 ? app::Places{.catalog = fs::absolute(*folder)}
                                 : app::value_or_throw(app::load_settings(app::process_environment())).places;
  const catalog::Catalog catalog =
      app::value_or_throw(service::load_checked_catalog(places.catalog, places.roots));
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

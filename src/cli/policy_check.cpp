#include "cli/policy_check.hpp"

#include "app/boot_failure.hpp"
#include "app/settings/settings.hpp"
#include "permissions/shell/command_policy.hpp"
#include "sandbox/sandbox.hpp"
#include "security/unicode.hpp"

namespace engine::cli {

std::string policy_verdict(const std::string& command) {
  const app::Settings settings = app::or_stop_boot(app::load_settings(app::process_environment()));
  const auto& roots = settings.places.roots;
  const permissions::CommandVerdict verdict =
      permissions::check_command(command, {roots.front(), roots, sandbox::Sandbox::home()});
  return verdict.risk ? "ask: " + security::escape_invisible(*verdict.risk) : "allow";
}

}  // namespace engine::cli

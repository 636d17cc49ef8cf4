#include "cli/policy_check.hpp"

#include "app/boot_failure.hpp"
#include "app/settings/settings.hpp"
#include "permissions/shell/command_policy.hpp"
#include "sandbox/sandbox.hpp"
#include "security/unicode.hpp"

namespace engine {

std::string policy_verdict(const std::string& command) {
  const Settings settings = or_stop_boot(load_settings(process_environment()));
  const auto& roots = settings.places.roots;
  const CommandVerdict verdict = check_command(command, {roots.front(), roots, Sandbox::home()});
  return verdict.risk ? "ask: " + escape_invisible(*verdict.risk) : "allow";
}

}  // namespace engine

#pragma once

#include <map>
#include <string>

namespace engine::hooks {

class HttpStandIn;

struct HookSettings {
  /// HOOKS_SETTINGS_LOAD_ENABLED.
  bool loads_file = true;
  bool runs_before_tools = true;
  bool runs_after_tools = true;
  bool runs_at_stop = true;
  /// What a handler's `allowedEnvVars` can name: the environment, without the Engine's own credentials.
  std::map<std::string, std::string> variables;
  /// Set in a replay, where it answers for every `http` handler.
  HttpStandIn* http_stand_in = nullptr;
};

}  // namespace engine::hooks

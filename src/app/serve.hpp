#pragma once

#include "app/settings/dot_env.hpp"

namespace engine::app {

/// Serves until SIGTERM or SIGINT, or until it is idle if the settings say so. With `welcome`, it tells a
/// newcomer how to call it, and uses the scripted provider if none is configured. Throws BootFailure.
void serve(Variables environment, bool welcome);

}  // namespace engine::app

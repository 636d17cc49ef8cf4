#pragma once

#include "app/settings/dot_env.hpp"

namespace engine::doctor {

/// Prints a line for each check, and a remedy for each fault. Returns the exit status: 1 if a check failed.
int run(const Variables& environment, bool offline);

}  // namespace engine::doctor

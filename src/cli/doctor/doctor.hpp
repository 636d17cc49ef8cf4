#pragma once

#include "app/settings/dot_env.hpp"

namespace engine::cli::doctor {

/// Prints a line for each check, and a remedy for each fault. Returns the exit status: 1 if a check failed.
int run(const app::Variables& environment, bool offline);

}  // namespace engine::cli::doctor

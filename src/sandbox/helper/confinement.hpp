#pragma once

#include "sandbox/helper/plan.hpp"

namespace engine::sandbox::helper {

/// Becomes the plan's user, if it names one.
void change_user(const Plan& plan);

/// Sets the limits, gives up privileges, and applies Landlock and then seccomp, for good. Dies if a step
/// fails.
void confine(const Plan& plan);

}  // namespace engine::sandbox::helper

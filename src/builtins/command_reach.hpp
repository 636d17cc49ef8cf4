#pragma once

#include "permissions/shell/command_policy.hpp"
#include "types/workspace.hpp"

namespace engine::builtins {

/// Whether a command is known to change nothing, and to look at no file outside the roots. It then cannot
/// tell whether its sandbox has the settings of toolchains. In doubt, the answer is no.
bool only_reads_roots(const permissions::CommandVerdict& command, const Workspace& workspace);

}  // namespace engine::builtins

#pragma once

#include "sandbox/command_report.hpp"

namespace engine::builtins {

/// The refusal of a write that would put one of the Engine's masks into a file.
ToolOutput mask_refusal();

}  // namespace engine::builtins

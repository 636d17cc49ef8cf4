#include "builtins/command_output.hpp"

namespace engine::builtins {

ToolOutput mask_refusal() {
  return tool_failure(
      Reason::permission_denied,
      "the text holds a [REDACTED:...] mask, and writing it would destroy the secret that it stands "
      "for; use edit_file on the text around it");
}

}  // namespace engine::builtins

#include "types/message.hpp"

namespace engine {

ToolOutput tool_failure(Reason reason, std::string_view explanation) {
  return {.error = ToolError{reason, std::string(explanation)}};
}

ToolOutput not_run() {
  return tool_failure(Reason::cancelled, "the turn ended before this call ran");
}

std::string text_of(const Message& message) {
  std::string text;
  for (const auto* block : blocks_of<TextBlock>(message)) {
    if (!text.empty() && !block->text.empty()) {
      text += "\n\n";
    }
    text += block->text;
  }
  return text;
}

}  // namespace engine

#include "types/message.hpp"

#include <array>
#include <utility>

#include <fmt/format.h>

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

std::string_view name_of(Role role) {
  constexpr std::array names{"user", "assistant", "tool"};
  return names.at(std::to_underlying(role));
}

std::string_view name_of(MediaKind kind) {
  constexpr std::array names{"image", "document", "audio", "video"};
  return names.at(std::to_underlying(kind));
}

}  // namespace engine

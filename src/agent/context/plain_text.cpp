#include "agent/context/plain_text.hpp"

#include <fmt/format.h>

#include "agent/context/shown_history.hpp"
#include "base/overloaded.hpp"

namespace engine::agent {

std::string as_plain_text(const Message& message, std::size_t tool_bytes) {
  const std::string_view speaker = name_of(message.role);
  const auto shortened = [&](const std::string& text) { return with_middle_cut(text, tool_bytes, "[...]"); };
  const auto describe = Overloaded{
      [&](const TextBlock& block) { return fmt::format("[{}] {}\n", speaker, block.text); },
      [&](const MediaBlock& media) {
        return fmt::format("[{} attached: {} {}]\n", speaker, name_of(media.kind), id_of(media));
      },
      [&](const ContextBlock& context) {
        const bool is_conversation = context.source == transcript_source || context.source == "time";
        return is_conversation ? context.text + "\n" : std::string();
      },
      [&](const ToolCall& call) {
        return fmt::format("[call {}] {} {}\n", call.id, call.name, shortened(dump(call.input)));
      },
      [&](const ToolResult& result) {
        return fmt::format("[result of {}] {}\n", result.call_id, shortened(as_plain_text(result.output)));
      },
      [](const auto& /*left_out*/) { return std::string(); },
  };
  std::string text;
  for (const Block& block : message.content) {
    text += std::visit(describe, block);
  }
  return text;
}

std::string as_plain_text(const ToolOutput& output) {
  return output.error ? fmt::format("{}\n{}", output.error_text(), output.text) : output.text;
}

}  // namespace engine::agent

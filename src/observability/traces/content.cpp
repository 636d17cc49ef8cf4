#include "observability/traces/content.hpp"

#include <ranges>

#include "base/overloaded.hpp"
#include "base/text.hpp"

namespace engine::observability {
namespace {

constexpr std::size_t max_input_bytes = 256U << 10U;
constexpr std::size_t max_text_bytes = 64U << 10U;
constexpr std::size_t block_overhead = 64;

/// Leaves what `part_of` reads, and returns its size.
std::size_t strip(Block& block) {
  return block_overhead + std::visit(Overloaded{
                                         [](ContextBlock& context) { return context.text.size(); },
                                         [](MediaBlock& media) {
                                           media = {.kind = media.kind, .media_type = media.media_type};
                                           return media.media_type.size();
                                         },
                                         [](ToolCall& call) {
                                           call.opaque = {};
                                           return dump(call.input).size();
                                         },
                                         [](ToolResult& result) {
                                           result.output.media.clear();
                                           return result.output.text.size() +
                                                  result.output.error_text().size();
                                         },
                                         [](auto& written) {
                                           written.opaque = {};
                                           return written.text.size();
                                         },
                                     },
                                     block);
}

std::size_t strip(std::vector<Block>& blocks) {
  std::size_t bytes = 0;
  for (Block& block : blocks) {
    bytes += strip(block);
  }
  return bytes;
}

class View {
 public:
  View(const security::Redactor& redactor, const SpanContent& content)
      : redactor_(redactor), result_secrets_(content.result_secrets) {}

  /// Masking comes first, since half of a secret is not recognised.
  [[nodiscard]] std::string of(std::string_view text) const {
    const std::string masked = without_result_secrets(redactor_.redact(text));
    return masked.size() > max_text_bytes ? std::string(head_of(masked, max_text_bytes)) + "[...]" : masked;
  }

  [[nodiscard]] json::value of_arguments(const json::object& arguments) const {
    json::value masked = arguments;
    redactor_.redact(masked);
    mask_result_secrets(masked);
    const std::string text = dump(masked);
    return text.size() > max_text_bytes ? json::value(of(text)) : masked;
  }

 private:
  [[nodiscard]] std::string without_result_secrets(std::string_view text) const {
    return result_secrets_ ? security::mask_values(text, result_secrets_) : std::string(text);
  }

  void mask_result_secrets(json::value& value) const {
    if (auto* text = value.if_string()) {
      *text = without_result_secrets(*text);
    } else if (auto* items = value.if_array()) {
      std::ranges::for_each(*items, std::bind_front(&View::mask_result_secrets, this));
    } else if (auto* members = value.if_object()) {
      for (auto& member : *members) {
        mask_result_secrets(member.value());
      }
    }
  }

  const security::Redactor& redactor_;
  std::shared_ptr<const security::scan::KnownValues> result_secrets_;
};

json::object text_part(std::string_view type, std::string_view text, const View& view) {
  return {{"type", type}, {"content", view.of(text)}};
}

json::object part_of(const Block& block, const View& view) {
  return std::visit(
      Overloaded{
          [&](const ThinkingBlock& thinking) { return text_part("reasoning", thinking.text, view); },
          [](const MediaBlock& media) -> json::object {
            return {{"type", "media"}, {"modality", name_of(media.kind)}, {"mime_type", media.media_type}};
          },
          [&](const ToolCall& call) -> json::object {
            return {{"type", "tool_call"},
                    {"id", view.of(call.id)},
                    {"name", view.of(call.name)},
                    {"arguments", view.of_arguments(call.input)}};
          },
          [&](const ToolResult& result) -> json::object {
            const ToolOutput& output = result.output;
            const std::string text = output.error ? output.error_text() + "\n" + output.text : output.text;
            return {
                {"type", "tool_call_response"}, {"id", view.of(result.call_id)}, {"response", view.of(text)}};
          },
          [&](const auto& written) { return text_part("text", written.text, view); },
      },
      block);
}

json::object message_of(Role role, const std::vector<Block>& blocks, const View& view) {
  json::array parts;
  for (const Block& block : blocks) {
    parts.push_back(part_of(block, view));
  }
  return {{"role", name_of(role)}, {"parts", std::move(parts)}};
}

}  // namespace

CapturedContent capture(const SpanContent& content) {
  CapturedContent captured{.content = {.system = content.system,
                                       .output = content.output,
                                       .arguments = content.arguments,
                                       .result = content.result,
                                       .error = content.error,
                                       .result_secrets = content.result_secrets}};
  auto& kept = captured.content.input;
  for (const auto& message : std::views::reverse(content.input)) {
    auto copy = std::make_shared<Message>(*message);
    const std::size_t bytes = strip(copy->content);
    if (!kept.empty() && captured.bytes + bytes > max_input_bytes) {
      break;
    }
    captured.bytes += bytes;
    kept.push_back(std::move(copy));
  }
  std::ranges::reverse(kept);
  captured.left_out = content.input.size() - kept.size();
  captured.bytes += strip(captured.content.output) + content.system.size() + content.result.size() +
                    content.error.size() + (content.arguments ? dump(*content.arguments).size() : 0);
  return captured;
}

void add_content(TraceSpan& span, const CapturedContent& captured, const security::Redactor& redactor) {
  const SpanContent& content = captured.content;
  const View view(redactor, content);
  json::object& attributes = span.attributes;
  if (!content.system.empty()) {
    json::array parts;
    parts.push_back(text_part("text", content.system, view));
    attributes["gen_ai.system_instructions"] = dump(parts);
  }
  if (!content.input.empty()) {
    json::array messages;
    for (const auto& message : content.input) {
      messages.push_back(message_of(message->role, message->content, view));
    }
    attributes["gen_ai.input.messages"] = dump(messages);
  }
  if (captured.left_out > 0) {
    attributes["engine.messages_left_out"] = static_cast<std::int64_t>(captured.left_out);
  }
  if (!content.output.empty()) {
    json::object reply = message_of(Role::assistant, content.output, view);
    const json::array& reasons = array_at(attributes, "gen_ai.response.finish_reasons");
    reply["finish_reason"] = reasons.empty() ? json::value("stop") : reasons.front();
    json::array replies;
    replies.push_back(std::move(reply));
    attributes["gen_ai.output.messages"] = dump(replies);
  }
  if (content.arguments) {
    attributes["gen_ai.tool.call.arguments"] = dump(view.of_arguments(*content.arguments));
    attributes["gen_ai.tool.call.result"] = view.of(content.result);
  }
  span.error_message = view.of(content.error);
}

}  // namespace engine::observability

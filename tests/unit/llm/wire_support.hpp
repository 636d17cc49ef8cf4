#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/text.hpp"
#include "llm/wire/conversation.hpp"
#include "llm/wire/stream_decoder.hpp"

namespace engine::llm {

inline constexpr std::array all_wires{Wire::anthropic, Wire::responses, Wire::chat, Wire::gemini};
inline constexpr std::string_view own_origin = "provider:model";

inline json::object object_of(std::string_view text) {
  return parse_json(text).value().as_object();
}

struct Decoded {
  Attempted<Reply> reply;
  Usage usage;
  std::vector<ReplyPiece> pieces;

  [[nodiscard]] Message message() const {
    return {.role = Role::assistant, .content = reply.value().content, .origin = std::string(own_origin)};
  }
  [[nodiscard]] std::string text() const { return text_of(message()); }
  [[nodiscard]] std::vector<ToolCall> calls() const {
    const Message whole = message();
    std::vector<ToolCall> found;
    for (const ToolCall* call : blocks_of<ToolCall>(whole)) {
      found.push_back(*call);
    }
    return found;
  }
  [[nodiscard]] std::string_view failure() const { return reply ? "none" : name_of(reply.error().kind); }
};

inline Decoded decode_parts(Wire wire, const std::vector<std::string_view>& parts) {
  const auto decoder = make_decoder(wire);
  for (const std::string_view part : parts) {
    decoder->feed(part);
  }
  return {decoder->finish(), decoder->usage(), decoder->take_pieces()};
}

/// Each payload becomes one event.
inline Decoded decode_events(Wire wire, const std::vector<std::string>& payloads) {
  std::string body;
  for (const std::string& payload : payloads) {
    body += "data: " + payload + "\n\n";
  }
  return decode_parts(wire, {body});
}

inline Message user(std::string text) {
  return {.content = {TextBlock{.text = std::move(text)}}};
}
inline Message assistant(std::vector<Block> content, std::string_view origin = own_origin) {
  return {.role = Role::assistant, .content = std::move(content), .origin = std::string(origin)};
}
inline ToolCall call(std::string id, std::string name = "bash") {
  return {.id = std::move(id), .name = std::move(name)};
}
inline Message result(std::string id, ToolOutput output = {.text = "done"}) {
  return {.role = Role::tool, .content = {ToolResult{std::move(id), std::move(output)}}};
}

inline ModelRequest request_with(const std::vector<Message>& messages) {
  ModelRequest request{.purpose = "turn"};
  for (const Message& message : messages) {
    request.messages.push_back(std::make_shared<Message>(message));
  }
  return request;
}

inline ModelFacts capable_model() {
  return {.origin = std::string(own_origin),
          .name = "model",
          .output_allowance = 4096,
          .thinking_output_allowance = 16384,
          .thinking = ThinkingStyle::effort,
          .efforts = {Effort::low, Effort::high},
          .native_output = true,
          .media = {MediaKind::image, MediaKind::document, MediaKind::audio, MediaKind::video}};
}

inline json::object encode(Wire wire, const ModelRequest& request,
                           const ModelFacts& model = capable_model()) {
  const Outgoing outgoing{.request = request, .model = model, .wire = wire};
  return object_of(encode_request(outgoing, Conversation(outgoing)));
}

inline const json::array& history_in(const json::object& body) {
  for (const std::string_view key : {"input", "contents"}) {
    if (body.contains(key)) {
      return array_at(body, key);
    }
  }
  return array_at(body, "messages");
}

/// The value with `key` removed at every depth.
inline json::value without(json::value value, std::string_view key) {
  if (json::object* object = value.if_object()) {
    json::object kept;
    for (const auto& member : *object) {
      if (member.key() != key) {
        kept[member.key()] = without(member.value(), key);
      }
    }
    return kept;
  }
  if (json::array* array = value.if_array()) {
    for (json::value& item : *array) {
      item = without(item, key);
    }
  }
  return value;
}

}  // namespace engine::llm

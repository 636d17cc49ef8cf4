#include "server/ag_ui/history.hpp"

#include "server/ag_ui/client_messages.hpp"
#include "server/chat/stream.hpp"

namespace engine::server::ag_ui {
namespace {

std::string joined_text(const json::object& message, std::string_view block_type) {
  std::string text;
  for (const json::value& block : array_at(message, "content")) {
    if (string_at(block.as_object(), "type") == block_type) {
      text += string_at(block.as_object(), "text");
    }
  }
  return text;
}

json::object media_part(const json::object& block) {
  const json::object& source = object_at(block, "source");
  json::object converted{{"type", "url"}, {"value", string_at(source, "url")}};
  if (string_at(source, "type") == "base64") {
    converted = {{"type", "data"},
                 {"value", string_at(source, "data")},
                 {"mimeType", string_at(source, "media_type")}};
  }
  return {{"type", string_at(block, "type")}, {"source", std::move(converted)}};
}

void add_user_message(json::array& messages, const json::object& message) {
  json::array parts;
  bool has_media = false;
  for (const json::value& block : array_at(message, "content")) {
    if (block.as_object().contains("source")) {
      parts.push_back(media_part(block.as_object()));
      has_media = true;
    } else {
      parts.push_back(block);
    }
  }
  json::object converted{{"id", string_at(message, "id")}, {"role", "user"}};
  converted["content"] =
      has_media ? json::value(std::move(parts)) : json::value(joined_text(message, "text"));
  messages.push_back(std::move(converted));
}

void add_reply(json::array& messages, const json::object& message) {
  const std::string_view id = string_at(message, "id");
  if (const std::string reasoning = joined_text(message, "thinking"); !reasoning.empty()) {
    messages.push_back(json::object{{"id", reasoning_id(id)}, {"role", "reasoning"}, {"content", reasoning}});
  }
  json::array calls;
  for (const json::value& given : array_at(message, "content")) {
    if (const json::object& block = given.as_object(); string_at(block, "type") == "tool_use") {
      const json::object function{{"name", string_at(block, "name")}, {"arguments", dump(block.at("input"))}};
      calls.push_back(
          json::object{{"id", string_at(block, "id")}, {"type", "function"}, {"function", function}});
    }
  }
  const std::string text = joined_text(message, "text");
  if (text.empty() && calls.empty()) {
    return;
  }
  json::object reply{{"id", id}, {"role", "assistant"}, {"content", text}};
  if (!calls.empty()) {
    reply["toolCalls"] = std::move(calls);
  }
  messages.push_back(std::move(reply));
}

void add_result(json::array& messages, const json::object& message) {
  const json::object& result = array_at(message, "content").at(0).as_object();
  const std::string content = chat::text_of_result(string_at(result, "error"), string_at(result, "output"));
  messages.push_back(json::object{{"id", string_at(message, "id")},
                                  {"role", "tool"},
                                  {"toolCallId", string_at(result, "tool_call_id")},
                                  {"content", content}});
}

}  // namespace

json::array messages_of(const service::ChatHistory& history) {
  json::array messages;
  for (const json::value& stored : history.messages) {
    const json::object& message = stored.as_object();
    const std::string_view role = string_at(message, "role");
    if (role == "user") {
      add_user_message(messages, message);
    } else if (history.open_turn && history.turn_of(message) == history.open_turn->id) {
      continue;
    } else if (role == "assistant") {
      add_reply(messages, message);
    } else {
      add_result(messages, message);
    }
  }
  return messages;
}

}  // namespace engine::server::ag_ui

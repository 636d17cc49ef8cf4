#include "server/ag_ui/client_messages.hpp"

#include <algorithm>
#include <ranges>

namespace engine::server::ag_ui {
namespace {

std::string_view text_at(const json::value& object, std::string_view name) {
  return string_at(object_or_empty(object), name);
}

void append_text(json::object& message, std::string_view delta) {
  json::value& content = message["content"];
  (content.is_string() ? content.get_string() : content.emplace_string()).append(delta);
}

void add_call(json::object& message, const json::object& start) {
  json::value& member = message["toolCalls"];
  json::array& calls = member.is_array() ? member.get_array() : member.emplace_array();
  const std::string_view id = string_at(start, "toolCallId");
  if (std::ranges::none_of(calls, [&](const json::value& call) { return text_at(call, "id") == id; })) {
    calls.push_back({{"id", id},
                     {"type", "function"},
                     {"function", {{"name", string_at(start, "toolCallName")}, {"arguments", ""}}}});
  }
}

}  // namespace

ClientMessages::ClientMessages(json::array given) : messages_(std::move(given)) {
  for (const json::value& held : messages_) {
    ids_.emplace(string_at(object_or_empty(held), "id"));
  }
}

void ClientMessages::apply(const json::object& event) {
  const std::string_view type = string_at(event, "type");
  const std::string_view id = string_at(event, "messageId");
  if (type == "TEXT_MESSAGE_CONTENT") {
    append_text(message(id, "assistant", event), string_at(event, "delta"));
  } else if (type == "REASONING_MESSAGE_CONTENT") {
    append_text(message(id, "reasoning", event), string_at(event, "delta"));
  } else if (type == "TOOL_CALL_START") {
    add_call(message(string_at(event, "parentMessageId"), "assistant", event), event);
    set_arguments(string_at(event, "toolCallId"), "");
  } else if (type == "TOOL_CALL_ARGS") {
    if (json::string* arguments = arguments_of(string_at(event, "toolCallId"))) {
      arguments->append(string_at(event, "delta"));
    }
  } else if (type == "TOOL_CALL_RESULT") {
    json::object& result = message(id, "tool", event);
    result["toolCallId"] = event.at("toolCallId");
    result["content"] = event.at("content");
  }
}

bool ClientMessages::drop_from(std::string_view reply_id) {
  const std::string reasoning = reasoning_id(reply_id);
  if (!ids_.contains(std::string(reply_id)) && !ids_.contains(reasoning)) {
    return false;
  }
  auto* first = std::ranges::find_if(messages_, [&](const json::value& held) {
    return text_at(held, "id") == reply_id || text_at(held, "id") == reasoning;
  });
  if (first == messages_.end()) {
    return false;
  }
  const auto is_agents = [](const json::value& held) {
    const std::string_view role = text_at(held, "role");
    return role == "assistant" || role == "reasoning" || role == "tool";
  };
  messages_.erase(std::remove_if(first, messages_.end(), is_agents), messages_.end());
  return true;
}

void ClientMessages::set_arguments(std::string_view call_id, std::string_view text) {
  if (json::string* arguments = arguments_of(call_id)) {
    *arguments = text;
  }
}

void ClientMessages::drop_call(std::string_view call_id) {
  const auto [holder, call] = find_call(call_id);
  if (call == nullptr) {
    return;
  }
  json::array& calls = holder->at("toolCalls").as_array();
  calls.erase(call);
  if (calls.empty() && text_at(*holder, "content").empty()) {
    messages_.erase(holder);
  }
}

std::pair<json::value*, json::value*> ClientMessages::find_call(std::string_view call_id) {
  for (json::value& held : std::views::reverse(messages_)) {
    if (array_at(object_or_empty(held), "toolCalls").empty()) {
      continue;
    }
    for (json::value& call : held.at("toolCalls").as_array()) {
      if (text_at(call, "id") == call_id) {
        return {&held, &call};
      }
    }
  }
  return {};
}

json::string* ClientMessages::arguments_of(std::string_view call_id) {
  json::value* call = find_call(call_id).second;
  json::error_code absent;
  json::value* arguments = call != nullptr ? call->find_pointer("/function/arguments", absent) : nullptr;
  return arguments != nullptr ? arguments->if_string() : nullptr;
}

bool ClientMessages::has_result_of(std::string_view call_id) const {
  return std::ranges::any_of(messages_,
                             [&](const json::value& held) { return text_at(held, "toolCallId") == call_id; });
}

json::object& ClientMessages::message(std::string_view id, std::string_view role, const json::object& event) {
  if (const bool is_new = ids_.emplace(id).second; !is_new) {
    const auto found = std::find_if(messages_.rbegin(), messages_.rend(), [&](const json::value& held) {
      return string_at(object_or_empty(held), "id") == id;
    });
    if (found != messages_.rend()) {
      return found->as_object();
    }
  }
  json::object added{{"id", id}, {"role", role}};
  if (const json::value* owner = event.if_contains("subagentRunId")) {
    added["subagentRunId"] = *owner;
  }
  return messages_.emplace_back(std::move(added)).as_object();
}

std::string reasoning_id(std::string_view reply_id) {
  return std::string(reply_id) + "-reasoning";
}

}  // namespace engine::server::ag_ui

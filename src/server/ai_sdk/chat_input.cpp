#include "server/ai_sdk/chat_input.hpp"

#include <algorithm>

#include <boost/url/pct_string_view.hpp>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "server/ai_sdk/parts.hpp"
#include "server/request_fields.hpp"
#include "server/turn_settings.hpp"

namespace engine::server::ai_sdk {
namespace {

/// The bytes of a `data:` URL, unless it is damaged.
std::optional<std::string> bytes_of(std::string_view url) {
  const std::size_t comma = url.find(',');
  if (comma == std::string_view::npos) {
    return std::nullopt;
  }
  const std::string_view data = url.substr(comma + 1);
  if (ascii_lower(url.substr(0, comma)).ends_with(";base64")) {
    return from_base64(data);
  }
  const auto escaped = boost::urls::make_pct_string_view(data);
  return escaped ? std::optional(escaped->decode()) : std::nullopt;
}

void read_file(Fields& part, chat::Content& content) {
  // A browser gives a file of a type that it does not know an empty one.
  const std::string type = ascii_lower(part.string("mediaType").value_or(""));
  const std::string url = part.required_string("url");
  MediaBlock media{
      .kind = enum_named<MediaKind>(type.substr(0, type.find('/'))).value_or(MediaKind::document),
      .media_type = std::string(trim(type.substr(0, type.find(';'))))};
  if (is_web_address(url)) {
    media.url = url;
  } else if (!equals_ignoring_case(std::string_view(url).substr(0, 5), "data:")) {
    content.note_left_out("it is neither inline data nor an http or https address");
    return;
  } else if (const auto bytes = bytes_of(url)) {
    media.base64 = std::make_shared<std::string>(to_base64(*bytes));
    if (media.media_type.empty()) {
      media.media_type = "application/octet-stream";
    }
  } else {
    part.reject("url", "is not a valid data: URL");
    return;
  }
  content.media.push_back(std::move(media));
}

void read_call(Fields& part, ClientReply& reply) {
  const std::string id = part.required_string("toolCallId");
  const std::string state = part.string("state").value_or("");
  const bool is_new = !part.flag("providerExecuted").value_or(false);
  if (state == "approval-responded") {
    if (part.object("approval") == nullptr) {
      part.reject("approval", "is required", ErrorCode::invalid_request);
      return;
    }
    Fields approval(*part.find("approval"), part.path_of("approval"));
    const auto is_approved = approval.flag("approved");
    if (!is_approved) {
      approval.reject("approved", "is required", ErrorCode::invalid_request);
    }
    reply.approvals[approval.required_string("id")] = {is_approved.value_or(false),
                                                       approval.string("reason").value_or("")};
    part.adopt(approval);
  } else if (state == "output-error") {
    reply.outputs[id] = {json::value(part.string("errorText").value_or("")), true, is_new};
  } else if (state == "output-available" && !part.flag("preliminary").value_or(false)) {
    const json::value* output = part.find("output");
    reply.outputs[id] = {output != nullptr ? *output : json::value(), false, is_new};
  }
}

void read_reply_part(Fields& part, std::string_view type, ClientReply& reply) {
  if (type == "step-start") {
    ++reply.steps;
    reply.approvals.clear();
    reply.outputs.clear();
  } else if (type.starts_with("tool-") || type == "dynamic-tool") {
    read_call(part, reply);
  }
}

void read_message(Fields& message, ChatInput& input) {
  std::string id = message.required_string("id");
  message.required_string("role");
  const auto role = message.one_of("role", {"system", "user", "assistant"});
  if (message.array("parts") == nullptr) {
    message.reject("parts", "is required", ErrorCode::invalid_request);
  }
  if (role == "assistant") {
    input.reply = {.id = id};
  }
  chat::Content content;
  for_each_item(message, "parts", [&](Fields& part) {
    const std::string type = part.required_string("type");
    if (type == "text") {
      content.add_text(part.string("text").value_or(""));
    } else if (type == "file" && role == "user") {
      read_file(part, content);
    } else if (role == "assistant") {
      read_reply_part(part, type, input.reply);
    }
  });
  if (role == "system") {
    input.chat.add_context(content.text);
  } else {
    input.chat.add_message(role == "user" ? Role::user : Role::assistant, std::move(id), std::move(content));
  }
}

}  // namespace

const CallOutput* ClientReply::output_for(const event::RequestRaised& request) const {
  const auto found = outputs.find(has_own_part(request.kind, request.tool)
                                      ? request.request_id
                                      : part_id_of(request.parent_call_id, request.tool_call_id));
  return found != outputs.end() && request.kind != QuestionKind::permission ? &found->second : nullptr;
}

bool ClientReply::answers(const event::RequestRaised& request) const {
  if (request.kind == QuestionKind::permission) {
    return approvals.contains(request.request_id);
  }
  const CallOutput* output = output_for(request);
  return output != nullptr && output->is_new;
}

bool ClientReply::has_answers() const {
  return !approvals.empty() || std::ranges::any_of(std::views::values(outputs), &CallOutput::is_new);
}

Result<ChatInput> read_chat_input(const json::value& body) {
  Fields fields(body);
  ChatInput input;
  input.chat.settings.task_id = read_task_id(fields, "id");
  read_turn_settings(fields, input.chat.settings);
  if (fields.array("messages") == nullptr) {
    fields.reject("messages", "is required", ErrorCode::invalid_request);
  }
  for_each_item(fields, "messages", [&](Fields& message) { read_message(message, input); });
  const auto trigger = fields.one_of("trigger", {"submit-message", "regenerate-message"});
  const auto message_id = fields.string("messageId");
  std::vector<service::ChatMessage>& messages = input.chat.messages;
  const auto named =
      std::ranges::find_if(messages, [&](const auto& message) { return message.id == message_id; });
  if (trigger == "regenerate-message") {
    input.repeat = chat::Repeat::regenerates;
    // The SDK cuts the conversation here before it posts, and other clients may not.
    if (named != messages.end()) {
      messages.erase(named->role == Role::user ? std::next(named) : named, messages.end());
    }
  } else if (named == messages.end()) {
    input.chat.replaced_id = message_id;
  } else if (std::next(named) == messages.end()) {
    input.repeat = chat::Repeat::edits;
  }
  if (messages.empty()) {
    fields.reject("messages", "must hold a message of the user's");
  }
  input.chat.check_length(fields);
  return fields.result(std::move(input));
}

}  // namespace engine::server::ai_sdk

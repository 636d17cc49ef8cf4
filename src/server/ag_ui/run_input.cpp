#include "server/ag_ui/run_input.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "server/request_fields.hpp"
#include "server/turn_settings.hpp"

namespace engine::server::ag_ui {
namespace {

using chat::Content;

bool is_empty(const json::value& value) {
  return value.is_null() || value == json::value(json::object()) || value == json::value(json::array());
}

void read_media_part(Fields& part, MediaKind kind, Content& content) {
  if (part.object("source") == nullptr) {
    part.reject("source", "is required", ErrorCode::invalid_request);
    return;
  }
  Fields source(*part.find("source"), part.path_of("source"));
  source.required_string("type");
  const auto type = source.one_of("type", {"data", "url", "file"});
  MediaBlock media{.kind = kind, .media_type = ascii_lower(source.string("mimeType").value_or(""))};
  if (type == "data") {
    source.required_string("mimeType");
    media.base64 = read_base64(source, "value");
  } else {
    media.url = source.required_string("value");
  }
  if (media.base64 || (type == "url" && is_web_address(media.url))) {
    content.media.push_back(std::move(media));
  } else {
    content.note_left_out("it is neither inline data nor an http or https address");
  }
  part.adopt(source);
}

Content read_content(Fields& message) {
  Content content;
  if (const json::value* given = message.find("content"); given != nullptr && given->is_string()) {
    content.text = given->get_string();
    return content;
  }
  for_each_item(message, "content", [&](Fields& part) {
    const std::string type = part.required_string("type");
    if (type == "text") {
      content.add_text(part.string("text").value_or(""));
    } else if (const auto kind = enum_named<MediaKind>(type)) {
      read_media_part(part, *kind, content);
    }
  });
  return content;
}

void read_message(Fields& message, RunInput& input) {
  std::string id = message.required_string("id");
  const std::string role = message.required_string("role");
  if (role == "user") {
    input.chat.add_message(Role::user, std::move(id), read_content(message));
  } else if (role == "assistant" && !message.string("subagentRunId")) {
    input.chat.add_message(Role::assistant, std::move(id), {.text = message.string("content").value_or("")});
    input.tool_results.clear();
  } else if (role == "tool") {
    Content result = read_content(message);
    if (const auto error = message.string("error")) {
      result.add_text("Error: " + *error);
    }
    input.tool_results[message.required_string("toolCallId")] = std::move(result);
  } else if (role == "system" || role == "developer") {
    input.chat.add_context(message.string("content").value_or(""));
  }
}

void read_resume_entry(Fields& entry, RunInput& input) {
  ResumeEntry& read = input.resume[entry.required_string("interruptId")];
  entry.required_string("status");
  read.is_cancelled = entry.one_of("status", {"resolved", "cancelled"}) == "cancelled";
  if (const json::value* payload = entry.find("payload")) {
    read.payload = *payload;
  }
}

/// `forwardedProps` may be any JSON, and only an object holds options.
void read_forwarded_props(Fields& fields, RunInput& input) {
  const json::value* given = fields.find("forwardedProps");
  if (given == nullptr || !given->is_object()) {
    return;
  }
  Fields props(*given, "forwardedProps");
  read_turn_settings(props, input.chat.settings);
  fields.adopt(props);
}

}  // namespace

Result<> check_members(const Caller& caller, const json::value& body) {
  TRY(caller.check_body(body, "threadId",
                        {"runId", "parentRunId", "protocolVersion", "messages", "resume", "tools", "context",
                         "state", "forwardedProps"}));
  for (const std::string_view name : {"tools", "context", "state", "forwardedProps"}) {
    const json::value* given = object_or_empty(body).if_contains(name);
    if (caller.grant() != nullptr && given != nullptr && !is_empty(*given)) {
      return chat::not_for_tokens(name, fmt::format("`{}`", name));
    }
  }
  return {};
}

Result<RunInput> read_run_input(json::value body) {
  Fields fields(body);
  RunInput input;
  input.chat.settings.task_id = read_task_id(fields, "threadId");
  input.run_id = required_id(fields, "runId");
  if (fields.array("messages") == nullptr) {
    fields.reject("messages", "is required", ErrorCode::invalid_request);
  }
  read_forwarded_props(fields, input);
  for_each_item(fields, "messages", [&](Fields& message) { read_message(message, input); });
  std::ranges::move(read_client_tools(fields, "tools", "parameters"),
                    std::back_inserter(input.chat.settings.options.client_tools));
  for_each_item(fields, "resume", [&](Fields& entry) { read_resume_entry(entry, input); });
  for_each_item(fields, "context", [&](Fields& entry) {
    const std::string description = entry.string("description").value_or("");
    input.chat.add_context(description + ":\n" + entry.string("value").value_or(""));
  });
  if (const json::value* state = fields.find("state"); state != nullptr && !is_empty(*state)) {
    input.chat.add_context("The application's state:\n" + dump(*state));
  }
  input.chat.check_length(fields);
  TRY(fields.check());
  input.messages = std::move(body.at("messages").as_array());
  return input;
}

json::object response_schema(const event::RequestRaised& request) {
  const auto of_type = [](std::string_view type) { return json::object{{"type", type}}; };
  const auto object_of = [](json::object properties, std::string_view required) {
    return json::object{
        {"type", "object"}, {"properties", std::move(properties)}, {"required", json::array{required}}};
  };
  if (request.kind == QuestionKind::permission) {
    json::object properties{{"approved", of_type("boolean")}, {"feedback", of_type("string")}};
    if (request.editable) {
      properties["editedArgs"] = of_type("object");
    }
    if (request.suggested_rule) {
      properties["remember"] = {{"type", "string"}, {"enum", {"once", "task", "always"}}};
    }
    return object_of(std::move(properties), "approved");
  }
  json::array examples;
  for (const auto& option : request.options) {
    examples.emplace_back(option.value);
  }
  json::object properties;
  properties["answer"] = {{"type", "string"}, {"examples", std::move(examples)}};
  return object_of(std::move(properties), "answer");
}

Result<Answer> read_answer(const ResumeEntry& entry, QuestionKind kind) {
  Fields payload(entry.payload, "resume.payload");
  Answer answer{.feedback = payload.string("feedback").value_or("")};
  if (kind != QuestionKind::permission) {
    answer.text = payload.required_string("answer");
  } else if (const auto approved = payload.flag("approved")) {
    answer.text = *approved ? "yes" : "no";
  } else {
    payload.reject("approved", "is required", ErrorCode::invalid_request);
  }
  read_consent(payload, "editedArgs", answer);
  return payload.result(std::move(answer));
}

}  // namespace engine::server::ag_ui

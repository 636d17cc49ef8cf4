#include "server/ai_sdk/parts.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "catalog/builtin_names.hpp"
#include "journal/event_json.hpp"
#include "server/chat/stream.hpp"

namespace engine::server::ai_sdk {
namespace {

using enum CallPart::State;

/// Each chunk of live output replaces the one before, so all of it would be sent over and over.
constexpr std::size_t max_live_output_bytes = 8192;
constexpr std::string_view question_tool = "ask_user";

/// After a carriage return, text replaces the current line.
std::string as_on_a_terminal(std::string_view text) {
  std::string shown;
  for (const std::string_view line : split(text, '\n')) {
    const std::size_t last_text = line.find_last_not_of('\r');
    const std::size_t restart = last_text == std::string_view::npos ? last_text : line.rfind('\r', last_text);
    shown.append(restart == std::string_view::npos ? line : line.substr(restart + 1)).append("\n");
  }
  shown.pop_back();
  return shown;
}

json::object members_of(const event::RequestRaised& request) {
  json::object members = journal::members_of({.parent_call_id = request.parent_call_id, .event = request});
  members.erase("type");
  return members;
}

std::string_view state_name_of(const CallPart& call) {
  switch (call.state) {
    case being_written:
      return "input-streaming";
    case running:
    case needs_output:
      return "input-available";
    case needs_approval:
      return "approval-requested";
    case succeeded:
      return "output-available";
    case failed:
      return "output-error";
    case denied:
      return "output-denied";
  }
  std::unreachable();
}

/// The SDK calls `onToolCall` for a call that is not the provider's. That must happen only once the Engine
/// waits for the result: a rule or a hook may yet refuse the call, and a replay must not run it again.
void describe(const CallPart& call, json::object& fields) {
  fields["toolCallId"] = call.id;
  fields["providerExecuted"] = call.state != needs_output;
  if (!call.metadata.empty()) {
    fields["toolMetadata"] = call.metadata;
  }
}

json::object call_as_json(const CallPart& call) {
  json::object part{{"type", "tool-" + call.tool}, {"state", state_name_of(call)}, {"input", call.input}};
  describe(call, part);
  if (call.state == denied) {
    json::object& approval = part["approval"].emplace_object();
    approval = {{"id", call.approval.value().id}, {"approved", false}};
    if (!call.approval.value().reason.empty()) {
      approval["reason"] = call.approval.value().reason;
    }
  } else if (call.is_finished()) {
    part[call.state == succeeded ? "output" : "errorText"] = call.output;
  } else if (call.approval) {
    part["approval"] = json::object{{"id", call.approval->id},
                                    {"requestReason", call.approval->question},
                                    {"descriptor", call.approval->request}};
  }
  return part;
}

json::object steering_as_json(const SteeringPart& steering) {
  json::object part{{"type", "steering-message"}, {"id", steering.id}};
  part["parts"].emplace_array().push_back(json::object{{"type", "text"}, {"text", steering.text}});
  return part;
}

std::vector<json::object> chunks_of_text(const TextPart& text) {
  std::vector<json::object> chunks;
  chunks.push_back(json::object{{"type", text.type + "-start"}, {"id", text.id}});
  chunks.push_back(json::object{{"type", text.type + "-delta"}, {"id", text.id}, {"delta", text.text}});
  if (text.is_done) {
    chunks.push_back(json::object{{"type", text.type + "-end"}, {"id", text.id}});
  }
  return chunks;
}

std::vector<json::object> chunks_of_call(const CallPart& call) {
  std::vector<json::object> chunks;
  chunks.push_back(input_chunk_of(call));
  if (call.state == being_written) {
    chunks.push_back(json::object{
        {"type", "tool-input-delta"}, {"toolCallId", call.id}, {"inputTextDelta", call.partial_input}});
  }
  std::ranges::move(approval_chunks_of(call), std::back_inserter(chunks));
  if (auto output = output_chunk_of(call)) {
    chunks.push_back(std::move(*output));
  }
  return chunks;
}

}  // namespace

void CallPart::add_live_output(std::string_view chunk) {
  const std::string shown = as_on_a_terminal(live_output.append(chunk));
  live_output = tail_of(shown, max_live_output_bytes);
}

void CallPart::finish(std::string_view error, std::string_view result) {
  live_output.clear();
  output = chat::text_of_result(error, result);
  if (!error.empty()) {
    // A command that was refused a host has run all the same, and its output matters.
    state = was_refused() && result.empty() ? denied : failed;
    return;
  }
  state = succeeded;
  // The Engine keeps a result as text, and an application draws its own tools from their structure.
  const bool may_be_json =
      !catalog::is_builtin_tool(tool) && (result.starts_with('{') || result.starts_with('['));
  if (may_be_json) {
    output = parse_json(result).value_or(output);
  }
}

std::string part_id_of(std::string_view parent_call_id, std::string_view call_id) {
  return parent_call_id.empty() ? std::string(call_id) : fmt::format("{}/{}", parent_call_id, call_id);
}

bool has_own_part(QuestionKind kind, std::string_view tool) {
  return kind == QuestionKind::question && tool != question_tool;
}

CallPart part_for_question(const event::RequestRaised& request) {
  const json::object members = members_of(request);
  return {.id = request.request_id,
          .tool = std::string(question_tool),
          .input = {{"question", members.at("question")}, {"options", members.at("options")}}};
}

Approval approval_for(const event::RequestRaised& request) {
  return {.id = request.request_id, .question = request.question.value, .request = members_of(request)};
}

CallPart* Step::find_call(std::string_view id) {
  for (Part& part : std::views::reverse(parts)) {
    if (auto* call = std::get_if<CallPart>(&part); call != nullptr && call->id == id) {
      return call;
    }
  }
  return nullptr;
}

CallPart& Step::ask(const event::RequestRaised& request) {
  CallPart asked = has_own_part(request.kind, request.tool)
                       ? part_for_question(request)
                       : CallPart{.id = part_id_of(request.parent_call_id, request.tool_call_id),
                                  .tool = request.tool,
                                  .input = request.input.value};
  if (!request.parent_call_id.empty()) {
    asked.metadata["parent_tool_call_id"] = request.parent_call_id;
  }
  if (request.kind == QuestionKind::permission) {
    asked.state = needs_approval;
    asked.approval = approval_for(request);
  } else {
    asked.state = needs_output;
    asked.metadata["request"] = members_of(request);
  }
  if (CallPart* call = find_call(asked.id)) {
    return *call = std::move(asked);
  }
  return std::get<CallPart>(parts.emplace_back(std::move(asked)));
}

bool Step::hide_running_calls() {
  const auto is_running = [](const Part& part) {
    const auto* call = std::get_if<CallPart>(&part);
    return call != nullptr && call->state == running;
  };
  return std::erase_if(parts, is_running) > 0;
}

json::object to_json(const Part& part) {
  const auto text_as_json = [](const TextPart& text) {
    return json::object{{"type", text.type}, {"text", text.text}, {"state", "done"}};
  };
  return std::visit(
      Overloaded{text_as_json, [](const SteeringPart& steering) { return steering_as_json(steering); },
                 [](const CallPart& call) { return call_as_json(call); }},
      part);
}

std::vector<json::object> chunks_of(const Part& part) {
  return std::visit(
      Overloaded{[](const TextPart& text) { return chunks_of_text(text); },
                 [](const SteeringPart& steering) { return std::vector(1, steering_as_json(steering)); },
                 [](const CallPart& call) { return chunks_of_call(call); }},
      part);
}

json::object input_chunk_of(const CallPart& call) {
  json::object chunk{{"type", "tool-input-start"}, {"toolName", call.tool}};
  if (call.state != being_written) {
    chunk["type"] = "tool-input-available";
    chunk["input"] = call.input;
  }
  describe(call, chunk);
  return chunk;
}

std::vector<json::object> approval_chunks_of(const CallPart& call) {
  std::vector<json::object> chunks;
  if (!call.approval) {
    return chunks;
  }
  const Approval& approval = *call.approval;
  chunks.push_back(json::object{{"type", "tool-approval-request"},
                                {"approvalId", approval.id},
                                {"toolCallId", call.id},
                                {"reason", approval.question},
                                {"approvalDescriptor", approval.request}});
  if (approval.is_approved) {
    chunks.push_back(json::object{{"type", "tool-approval-response"},
                                  {"approvalId", approval.id},
                                  {"approved", *approval.is_approved}});
  }
  return chunks;
}

std::optional<json::object> output_chunk_of(const CallPart& call) {
  json::object chunk;
  if (call.state == denied) {
    return json::object{{"type", "tool-output-denied"}, {"toolCallId", call.id}};
  }
  if (call.state == failed) {
    chunk = {{"type", "tool-output-error"}, {"errorText", call.output}};
  } else if (call.state == succeeded) {
    chunk = {{"type", "tool-output-available"}, {"output", call.output}};
  } else if (!call.live_output.empty()) {
    chunk = {{"type", "tool-output-available"}, {"output", call.live_output}, {"preliminary", true}};
  } else {
    return std::nullopt;
  }
  describe(call, chunk);
  return chunk;
}

}  // namespace engine::server::ai_sdk

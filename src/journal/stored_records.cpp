#include <stdexcept>

#include "journal/names.hpp"
#include "journal/published_json.hpp"
#include "journal/stored_json.hpp"

namespace engine {
namespace {

json::object store(const record::Resumed& /*resumed*/) {
  return {{"type", "resumed"}};
}

json::object store(const record::CancelRequested& /*cancel*/) {
  return {{"type", "cancel_requested"}};
}

json::object store(const record::Recalled& recalled) {
  return {{"type", "recalled"}, {"message_id", recalled.message_id}};
}

json::object store(const record::ReplyOpened& opened) {
  return {{"type", "reply_opened"}, {"message_id", opened.message_id}};
}

json::object store(const record::ReplyDiscarded& /*discarded*/) {
  return {{"type", "reply_discarded"}};
}

json::object store(const record::Replied& reply) {
  return {{"type", "replied"},
          {"message_id", reply.message_id},
          {"calls", to_stored(std::vector<Block>(reply.calls.begin(), reply.calls.end()))},
          {"text", reply.text},
          {"end", name_of(reply.end)},
          {"details", reply.stop_details}};
}

json::object store(const record::Compacted& /*compacted*/) {
  return {{"type", "compacted"}};
}

json::object store(const record::Spent& spent) {
  return {{"type", "spent"}, {"usage", to_json(spent.usage)}};
}

json::object store(const record::Nudged& nudged) {
  return {{"type", "nudged"}, {"reason", name_of(nudged.reason)}};
}

json::object store(const record::LastStep& last) {
  return {{"type", "last_step"}, {"limit", last.limit}, {"message", last.message}};
}

json::object store(const record::ContextGiven& given) {
  return {{"type", "context_given"}, {"text", given.text}};
}

json::object store(const record::Instructed& instructed) {
  return {{"type", "instructed"}, {"text", instructed.text}};
}

json::object store(const record::Dispatched& intent) {
  return {{"type", "dispatched"}, {"call_id", intent.call_id}};
}

json::object store(const record::Held& held) {
  return {{"type", "held"}, {"result", to_stored(Block(held.result))}};
}

json::object store(const record::Delivered& delivered) {
  return {{"type", "delivered"},
          {"failed", delivered.failed},
          {"fingerprint", delivered.fingerprint},
          {"unknown_effects", delivered.has_unknown_effects}};
}

json::object store(const record::Asked& asked) {
  const PendingRequest& request = asked.request;
  const Question& question = request.question;
  return {{"type", "asked"},
          {"id", request.id},
          {"task_id", request.task_id},
          {"kind", name_of(question.kind)},
          {"text", question.text},
          {"reason", question.reason},
          {"options", json::value_from(question.options)},
          {"operation", question.operation},
          {"is_destructive", question.is_destructive},
          {"implied_operation", question.implied_operation},
          {"survives_restart", question.survives_restart},
          {"tool", request.tool},
          {"call_id", request.tool_call_id},
          {"input", request.input},
          {"is_payload", request.is_payload},
          {"created_at", to_microseconds(request.created_at)},
          {"expires_at", to_microseconds(request.expires_at)},
          {"asker", request.asker},
          {"parent_call_id", request.parent_tool_call_id}};
}

json::object store(const record::Answered& answered) {
  const Answer& answer = answered.answer;
  return {{"type", "answered"},  {"request_id", answered.request_id}, {"source", name_of(answer.source)},
          {"text", answer.text}, {"feedback", answer.feedback},       {"content", to_stored(answer.content)}};
}

json::object store(const record::SubAgentStepped& /*step*/) {
  return {{"type", "sub_agent_stepped"}};
}

json::object store(const record::SteerQueued& steer) {
  return {{"type", "steer_queued"},
          {"message_id", steer.message_id},
          {"text", steer.text},
          {"sent_at", steer.sent_at}};
}

json::object store(const record::SteersDelivered& /*delivered*/) {
  return {{"type", "steers_delivered"}};
}

record::Replied replied_from(const json::object& stored) {
  record::Replied reply{.message_id = text_at(stored, "message_id"),
                        .text = text_at(stored, "text"),
                        .end = enum_named<ReplyEnd>(string_at(stored, "end")),
                        .stop_details = object_at(stored, "details")};
  for (const json::value& call : array_at(stored, "calls")) {
    reply.calls.push_back(std::get<ToolCall>(block_from_stored(call)));
  }
  return reply;
}

Usage usage_from(const json::object& stored) {
  return {.input_tokens = integer_at(stored, "input_tokens").value(),
          .output_tokens = integer_at(stored, "output_tokens").value(),
          .cache_hit_tokens = integer_at(stored, "cache_hit_tokens").value(),
          .cache_write_tokens = integer_at(stored, "cache_write_tokens").value(),
          .cost_usd = number_at(stored, "cost_usd")};
}

PendingRequest request_from(const json::object& stored) {
  return {.id = text_at(stored, "id"),
          .task_id = text_at(stored, "task_id"),
          .question = {.kind = enum_named<QuestionKind>(string_at(stored, "kind")),
                       .text = text_at(stored, "text"),
                       .reason = text_at(stored, "reason"),
                       .options = texts_at(stored, "options"),
                       .operation = text_at(stored, "operation"),
                       .is_destructive = flag_at(stored, "is_destructive"),
                       .implied_operation = text_at(stored, "implied_operation"),
                       .survives_restart = flag_at(stored, "survives_restart")},
          .tool = text_at(stored, "tool"),
          .tool_call_id = text_at(stored, "call_id"),
          .input = object_at(stored, "input"),
          .is_payload = flag_at(stored, "is_payload"),
          .created_at = from_microseconds(integer_at(stored, "created_at").value()),
          .expires_at = from_microseconds(integer_at(stored, "expires_at").value()),
          .asker = text_at(stored, "asker"),
          .parent_tool_call_id = text_at(stored, "parent_call_id")};
}

Answer answer_from(const json::object& stored) {
  return {.source = enum_named<Answer::Source>(string_at(stored, "source")),
          .text = text_at(stored, "text"),
          .feedback = text_at(stored, "feedback"),
          .content = blocks_from_stored(array_at(stored, "content"))};
}

}  // namespace

json::object to_stored(const Record& record) {
  return std::visit([](const auto& step) { return store(step); }, record);
}

Record record_from_stored(const json::object& stored) {
  const std::string_view type = string_at(stored, "type");
  if (type == "resumed") {
    return record::Resumed{};
  }
  if (type == "cancel_requested") {
    return record::CancelRequested{};
  }
  if (type == "recalled") {
    return record::Recalled{text_at(stored, "message_id")};
  }
  if (type == "reply_opened") {
    return record::ReplyOpened{text_at(stored, "message_id")};
  }
  if (type == "reply_discarded") {
    return record::ReplyDiscarded{};
  }
  if (type == "replied") {
    return replied_from(stored);
  }
  if (type == "compacted") {
    return record::Compacted{};
  }
  if (type == "spent") {
    return record::Spent{usage_from(object_at(stored, "usage"))};
  }
  if (type == "nudged") {
    return record::Nudged{enum_named<Nudge>(string_at(stored, "reason"))};
  }
  if (type == "last_step") {
    return record::LastStep{text_at(stored, "limit"), text_at(stored, "message")};
  }
  if (type == "context_given") {
    return record::ContextGiven{text_at(stored, "text")};
  }
  if (type == "instructed") {
    return record::Instructed{text_at(stored, "text")};
  }
  if (type == "dispatched") {
    return record::Dispatched{text_at(stored, "call_id")};
  }
  if (type == "held") {
    return record::Held{std::get<ToolResult>(block_from_stored(stored.at("result")))};
  }
  if (type == "delivered") {
    return record::Delivered{flag_at(stored, "failed"), text_at(stored, "fingerprint"),
                             flag_at(stored, "unknown_effects")};
  }
  if (type == "asked") {
    return record::Asked{request_from(stored)};
  }
  if (type == "answered") {
    return record::Answered{text_at(stored, "request_id"), answer_from(stored)};
  }
  if (type == "sub_agent_stepped") {
    return record::SubAgentStepped{};
  }
  if (type == "steer_queued") {
    return record::SteerQueued{text_at(stored, "message_id"), text_at(stored, "text"),
                               text_at(stored, "sent_at")};
  }
  if (type == "steers_delivered") {
    return record::SteersDelivered{};
  }
  throw std::runtime_error("the journal has a record of unknown type " + std::string(type));
}

}  // namespace engine

#include "server/ag_ui/translator.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "journal/event_json.hpp"
#include "server/ag_ui/run_input.hpp"

namespace engine::server::ag_ui {
namespace {

/// Braces around one member would be read as a copy, or as a list.
template <class Value>
json::object single(std::string_view name, Value&& value) {
  json::object object;
  object.emplace(name, std::forward<Value>(value));
  return object;
}

json::object outcome(std::string_view type) {
  return single("type", type);
}

json::object interrupt_for(const event::RequestRaised& request) {
  json::object metadata{{"kind", name_of(request.kind)},
                        {"tool", request.tool},
                        {"input", request.input.value},
                        {"reason", request.reason.value}};
  if (request.suggested_rule) {
    metadata["suggested_rule"] = request.suggested_rule->value;
  }
  if (request.diff) {
    metadata["diff"] = request.diff->value;
  }
  return {{"id", request.request_id},
          {"reason", request.kind == QuestionKind::permission ? "tool_call" : "input_required"},
          {"message", request.question.value},
          {"toolCallId", request.tool_call_id},
          {"responseSchema", response_schema(request)},
          {"expiresAt", request.expires_at},
          {"metadata", std::move(metadata)}};
}

}  // namespace

Translator::Translator(Run run, json::array client_messages)
    : run_(std::move(run)), client_messages_(std::move(client_messages)) {
  send("RUN_STARTED", {{"threadId", run_.thread_id}, {"runId", run_.run_id}, {"protocolVersion", "1.0"}});
  is_muted_ = run_.seen_event_id != 0;
}

void Translator::add(const Envelope& envelope) {
  current_ = &envelope;
  std::visit([this](const auto& kind) { translate(kind); }, envelope.event);
  if (is_muted_ && envelope.id >= run_.seen_event_id) {
    is_muted_ = false;
    usage_by_model_.clear();
    for (const SubAgent& suspended : sub_agents_) {
      send("SUBAGENT_STARTED", suspended.started);
    }
  }
}

void Translator::pause(const event::RequestRaised& request) {
  if (request.kind != QuestionKind::client_tool) {
    json::object interrupted = outcome("interrupt");
    interrupted["interrupts"].emplace_array().push_back(attributed(interrupt_for(request)));
    finish(single("outcome", std::move(interrupted)));
    return;
  }
  json::object success = outcome("success");
  json::array& pending = success["pendingToolCallIds"].emplace_array();
  for (const auto& [call_id, owner] : open_calls_) {
    if (!client_messages_.has_result_of(call_id) || call_id == request.tool_call_id) {
      pending.emplace_back(call_id);
    }
  }
  finish(single("outcome", std::move(success)));
}

std::string Translator::interruption(const Error& error) const {
  return chat::frame_of({{"type", "RUN_ERROR"}, {"code", name_of(error.code)}, {"message", error.message}});
}

void Translator::send_snapshot() {
  // An event for `send` would hold a copy of the whole conversation.
  if (!is_muted_) {
    frames_.append(R"(data: {"type":"MESSAGES_SNAPSHOT","messages":)")
        .append(dump(client_messages_.all()))
        .append("}\n\n");
  }
}

void Translator::succeed() {
  finish(single("outcome", outcome("success")));
}

void Translator::translate(const event::TurnCompleted& completed) {
  if (current_->turn_id != run_.turn_id) {
    return;
  }
  json::object fields = single("outcome", outcome("success"));
  if (completed.output && !completed.output->value.is_null()) {
    fields["result"] = completed.output->value;
  }
  json::object metadata = journal::members_of(*current_);
  for (const std::string_view name : {"type", "phase", "message_id", "output"}) {
    metadata.erase(name);
  }
  fields["metadata"] = std::move(metadata);
  finish(std::move(fields));
}

void Translator::translate(const event::TurnCancelled& /*cancelled*/) {
  if (current_->turn_id == run_.turn_id) {
    finish(single("outcome", outcome("cancelled")));
  }
}

void Translator::translate(const event::Failure& failure) {
  if (current_->turn_id == run_.turn_id) {
    end("RUN_ERROR", {{"code", name_of(failure.error)}, {"message", failure.message.value}});
  } else {
    send_as_custom();
  }
}

void Translator::translate(const event::RequestRaised& request) {
  asking_call_ = request.tool_call_id;
  if (request.kind == QuestionKind::client_tool) {
    client_calls_.insert(request.tool_call_id);
  }
}

void Translator::translate(const event::RequestResolved& resolved) {
  send_as_custom();
  if (resolved.input && !is_muted_) {
    client_messages_.set_arguments(asking_call_, dump(resolved.input->value));
    send_snapshot();
  }
}

void Translator::send_as_custom() {
  send("CUSTOM", attributed({{"name", journal::type_of(current_->event)},
                             {"value", journal::to_json(*current_, run_.thread_id)}}));
}

void Translator::begin_reply(const std::string& reply_id) {
  if (reply_id != streaming_reply_) {
    // If the run is repeated after a lost connection, the client already has part of this reply.
    retract(reply_id);
    streaming_reply_ = reply_id;
  }
}

void Translator::add_delta(const event::Delta& delta, bool is_reasoning) {
  if (is_muted_) {
    return;
  }
  begin_reply(delta.message_id);
  const std::string id = is_reasoning ? reasoning_id(streaming_reply_) : streaming_reply_;
  if (open_block_ == OpenBlock::none && is_reasoning) {
    send("REASONING_START", single("messageId", id));
    send("REASONING_MESSAGE_START", {{"messageId", id}, {"role", "reasoning"}});
  } else if (open_block_ == OpenBlock::none) {
    send("TEXT_MESSAGE_START", {{"messageId", id}, {"role", "assistant"}});
  }
  open_block_ = is_reasoning ? OpenBlock::reasoning : OpenBlock::text;
  send(is_reasoning ? "REASONING_MESSAGE_CONTENT" : "TEXT_MESSAGE_CONTENT",
       {{"messageId", id}, {"delta", delta.text.value}});
}

void Translator::close_block() {
  if (open_block_ == OpenBlock::text) {
    send("TEXT_MESSAGE_END", single("messageId", streaming_reply_));
  } else if (open_block_ == OpenBlock::reasoning) {
    const json::object fields = single("messageId", reasoning_id(streaming_reply_));
    send("REASONING_MESSAGE_END", fields);
    send("REASONING_END", fields);
  }
  open_block_ = OpenBlock::none;
}

bool Translator::drop_unfinished_calls() {
  for (const auto& [id, arguments] : unfinished_calls_) {
    send("TOOL_CALL_END", single("toolCallId", id));
    client_messages_.drop_call(id);
  }
  return !std::exchange(unfinished_calls_, {}).empty();
}

void Translator::retract(std::string_view reply_id) {
  close_block();
  streaming_reply_.clear();
  const bool had_calls = drop_unfinished_calls();
  if (!is_muted_ && (client_messages_.drop_from(reply_id) || had_calls)) {
    send_snapshot();
  }
}

void Translator::translate(const event::ModelUsed& used) {
  // This event comes between a reply's deltas and its calls, and a reply without deltas has shown no id.
  completed_reply_ = streaming_reply_.empty() ? fmt::format("reply-{}", current_->id) : streaming_reply_;
  close_block();
  streaming_reply_.clear();
  usage_by_model_[used.model] += used;
}

void Translator::translate(const event::ToolInputDelta& delta) {
  if (is_muted_ || delta.partial_json.value.empty()) {
    return;
  }
  begin_reply(delta.message_id);
  const std::string& id = delta.tool_call_id;
  if (!unfinished_calls_.contains(id)) {
    send("TOOL_CALL_START",
         {{"toolCallId", id}, {"toolCallName", delta.tool}, {"parentMessageId", streaming_reply_}});
  }
  unfinished_calls_[id] += delta.partial_json.value;
  send("TOOL_CALL_ARGS", {{"toolCallId", id}, {"delta", delta.partial_json.value}});
}

void Translator::translate(const event::ToolCalled& call) {
  const std::string& id = call.tool_call_id;
  open_calls_.push_back({id, sub_agent_id()});
  if (const auto streamed = unfinished_calls_.extract(id)) {
    send("TOOL_CALL_END", single("toolCallId", id));
    // The arguments differ if the model broke off, or wrote something that is not JSON.
    if (parse_json(streamed.mapped()).value_or(nullptr) != json::value(call.input.value)) {
      client_messages_.set_arguments(id, dump(call.input.value));
      send_snapshot();
    }
    return;
  }
  send("TOOL_CALL_START",
       attributed({{"toolCallId", id}, {"toolCallName", call.tool}, {"parentMessageId", completed_reply_}}));
  send("TOOL_CALL_ARGS", attributed({{"toolCallId", id}, {"delta", dump(call.input.value)}}));
  send("TOOL_CALL_END", attributed(single("toolCallId", id)));
}

void Translator::translate(const event::ToolFinished& result) {
  const std::string& id = result.tool_call_id;
  std::erase(open_calls_, OpenCall{id, sub_agent_id()});
  if (client_calls_.erase(id) > 0 && client_messages_.has_result_of(id)) {
    return;
  }
  json::object fields{{"messageId", fmt::format("result-{}", current_->id)}, {"toolCallId", id}};
  std::string content = result.output.value;
  if (result.error) {
    const std::string& error = result.error->value;
    content = chat::text_of_result(error, content);
    fields["metadata"] = single("error", error);
  }
  if (result.diff) {
    json::value& metadata = fields["metadata"];
    (metadata.is_object() ? metadata.get_object() : metadata.emplace_object())["diff"] = result.diff->value;
  }
  fields["content"] = content;
  send("TOOL_CALL_RESULT", attributed(std::move(fields)));
}

void Translator::translate(const event::SubAgentChanged& change) {
  using enum event::SubAgentPhase;
  const std::string& call_id = current_->parent_call_id;
  const auto open = std::ranges::find(sub_agents_, call_id, &SubAgent::call_id);
  const bool begins = change.phase == started || change.phase == resumed;
  if (begins && open == sub_agents_.end()) {
    const std::string id = fmt::format("subagent-{}", current_->id);
    json::object fields{{"subagentRunId", id}, {"name", change.agent}};
    // The planner may run without a call.
    if (const auto call = std::ranges::find(open_calls_, call_id, &OpenCall::id); call != open_calls_.end()) {
      fields["parentToolCallId"] = call_id;
      if (!call->sub_agent_id.empty()) {
        fields["parentSubagentRunId"] = call->sub_agent_id;
      }
    }
    send("SUBAGENT_STARTED", fields);
    sub_agents_.push_back({id, call_id, std::move(fields)});
  } else if (!begins && open != sub_agents_.end()) {
    json::object fields = attributed({});
    if (change.phase != completed) {
      fields["code"] = name_of(change.phase);
      fields["message"] = change.phase == cancelled ? "The sub-agent was stopped." : "The sub-agent failed.";
    }
    send(change.phase == completed ? "SUBAGENT_FINISHED" : "SUBAGENT_ERROR", std::move(fields));
    sub_agents_.erase(open);
  }
}

void Translator::finish(json::object fields) {
  close_block();
  if (drop_unfinished_calls()) {
    send_snapshot();
  }
  for (; !sub_agents_.empty(); sub_agents_.pop_back()) {
    send("SUBAGENT_FINISHED", {{"subagentRunId", sub_agents_.back().id}, {"outcome", outcome("suspended")}});
  }
  fields["threadId"] = run_.thread_id;
  fields["runId"] = run_.run_id;
  end("RUN_FINISHED", std::move(fields));
}

void Translator::end(std::string_view type, json::object fields) {
  json::array& usage = fields["usage"].emplace_array();
  for (const auto& [model, total] : usage_by_model_) {
    usage.push_back({{"model", model},
                     {"inputTokens", total.input_tokens},
                     {"outputTokens", total.output_tokens},
                     {"totalTokens", total.input_tokens + total.output_tokens},
                     {"cachedInputTokens", total.cache_hit_tokens},
                     {"cacheWriteInputTokens", total.cache_write_tokens}});
  }
  is_muted_ = false;
  send(type, std::move(fields));
  has_ended_ = true;
}

std::string Translator::sub_agent_id() const {
  const auto found = std::ranges::find(sub_agents_, current_->parent_call_id, &SubAgent::call_id);
  return found == sub_agents_.end() ? "" : found->id;
}

json::object Translator::attributed(json::object fields) const {
  if (const std::string id = sub_agent_id(); !id.empty()) {
    fields["subagentRunId"] = id;
  }
  return fields;
}

void Translator::send(std::string_view type, json::object fields) {
  if (is_muted_) {
    return;
  }
  fields["type"] = type;
  client_messages_.apply(fields);
  frames_ += chat::frame_of(fields);
}

}  // namespace engine::server::ag_ui

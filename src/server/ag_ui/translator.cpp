#include "server/ag_ui/translator.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "server/ag_ui/run_input.hpp"

namespace engine::ag_ui {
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

json::object interrupt_for(const json::object& request) {
  return {{"id", request.at("request_id")},
          {"reason", string_at(request, "kind") == "permission" ? "tool_call" : "input_required"},
          {"message", request.at("question")},
          {"toolCallId", request.at("tool_call_id")},
          {"responseSchema", response_schema(request)},
          {"expiresAt", request.at("expires_at")},
          {"metadata",
           {{"tool", request.at("tool")}, {"input", request.at("input")}, {"reason", request.at("reason")}}}};
}

}  // namespace

Translator::Translator(Run run, json::array client_messages)
    : run_(std::move(run)), client_messages_(std::move(client_messages)) {
  send("RUN_STARTED", {{"threadId", run_.thread_id}, {"runId", run_.run_id}, {"protocolVersion", "1.0"}});
  is_muted_ = run_.seen_event_id != 0;
}

void Translator::add(const json::object& event, std::int64_t id) {
  event_id_ = id;
  translate(event);
  if (is_muted_ && id >= run_.seen_event_id) {
    is_muted_ = false;
    usage_by_model_.clear();
    for (const SubAgent& suspended : sub_agents_) {
      send("SUBAGENT_STARTED", suspended.started);
    }
  }
}

void Translator::pause(const json::object& request) {
  if (string_at(request, "kind") != "client_tool") {
    json::object interrupted = outcome("interrupt");
    interrupted["interrupts"].emplace_array().push_back(attributed(interrupt_for(request), request));
    finish(single("outcome", std::move(interrupted)));
    return;
  }
  json::object success = outcome("success");
  json::array& pending = success["pendingToolCallIds"].emplace_array();
  for (const auto& [call_id, owner] : open_calls_) {
    if (!client_messages_.has_result_of(call_id) || call_id == string_at(request, "tool_call_id")) {
      pending.emplace_back(call_id);
    }
  }
  finish(single("outcome", std::move(success)));
}

void Translator::fail(const json::object& error) {
  end("RUN_ERROR", {{"code", error.at("error")}, {"message", error.at("message")}});
}

void Translator::translate(const json::object& event) {
  const std::string_view type = string_at(event, "type");
  if (type == "text_delta" || type == "thinking_delta") {
    add_delta(event, type == "thinking_delta");
  } else if (type == "content_block_start" || type == "content_block_stop") {
    close_block();
  } else if (type == "content_discarded") {
    take_back(string_at(event, "message_id"));
  } else if (type == "usage") {
    add_usage(event);
  } else if (type == "tool_call") {
    add_call(event);
  } else if (type == "tool_result") {
    add_result(event);
  } else if (type == "hitl_request" && string_at(event, "kind") == "client_tool") {
    client_calls_.emplace(string_at(event, "tool_call_id"));
  } else if (type == "subagent_lifecycle") {
    change_sub_agent(event);
  } else if (type == "error" && string_at(event, "turn_id") == run_.turn_id) {
    fail(event);
  } else if (type == "thread_lifecycle") {
    change_phase(event);
  } else if (type != "heartbeat" && type != "hitl_request") {
    send("CUSTOM", attributed({{"name", type}, {"value", event}}, event));
  }
}

void Translator::change_phase(const json::object& event) {
  const std::string_view phase = string_at(event, "turn_id") == run_.turn_id ? string_at(event, "phase") : "";
  if (phase == "cancelled") {
    finish(single("outcome", outcome("cancelled")));
  } else if (phase == "completed") {
    json::object fields = single("outcome", outcome("success"));
    if (const json::value* output = event.if_contains("output"); output != nullptr && !output->is_null()) {
      fields["result"] = *output;
    }
    json::object& metadata = fields["metadata"].emplace_object();
    for (const std::string_view name : {"stop_reason", "stop_details", "files_changed", "files_omitted"}) {
      if (const json::value* member = event.if_contains(name)) {
        metadata[name] = *member;
      }
    }
    finish(std::move(fields));
  }
}

void Translator::add_delta(const json::object& event, bool is_reasoning) {
  if (is_muted_) {
    return;
  }
  if (const std::string_view reply_id = string_at(event, "message_id"); reply_id != streaming_reply_) {
    // A run that is repeated after a lost connection meets a client who has part of this reply.
    take_back(reply_id);
    streaming_reply_ = reply_id;
  }
  const std::string id = is_reasoning ? reasoning_id(streaming_reply_) : streaming_reply_;
  if (open_block_ == OpenBlock::none && is_reasoning) {
    send("REASONING_START", single("messageId", id));
    send("REASONING_MESSAGE_START", {{"messageId", id}, {"role", "reasoning"}});
  } else if (open_block_ == OpenBlock::none) {
    send("TEXT_MESSAGE_START", {{"messageId", id}, {"role", "assistant"}});
  }
  open_block_ = is_reasoning ? OpenBlock::reasoning : OpenBlock::text;
  send(is_reasoning ? "REASONING_MESSAGE_CONTENT" : "TEXT_MESSAGE_CONTENT",
       {{"messageId", id}, {"delta", event.at("text")}});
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

void Translator::take_back(std::string_view reply_id) {
  close_block();
  streaming_reply_.clear();
  if (!is_muted_ && client_messages_.drop_from(reply_id)) {
    send("MESSAGES_SNAPSHOT", single("messages", client_messages_.all()));
  }
}

void Translator::add_usage(const json::object& event) {
  // It comes between a reply's deltas and its calls, and a reply without deltas has shown no id.
  completed_reply_ = streaming_reply_.empty() ? fmt::format("reply-{}", event_id_) : streaming_reply_;
  close_block();
  streaming_reply_.clear();

  constexpr std::array counts{std::pair{"inputTokens", "input_tokens"},
                              std::pair{"outputTokens", "output_tokens"},
                              std::pair{"totalTokens", "input_tokens"},
                              std::pair{"totalTokens", "output_tokens"},
                              std::pair{"cachedInputTokens", "cache_hit_tokens"},
                              std::pair{"cacheWriteInputTokens", "cache_write_tokens"}};
  json::object& total = usage_by_model_[std::string(string_at(event, "model"))];
  total["model"] = event.at("model");
  for (const auto& [sum, part] : counts) {
    const std::int64_t count = integer_at(total, sum).value_or(0) + integer_at(event, part).value_or(0);
    total[sum] = count;
  }
}

void Translator::add_call(const json::object& event) {
  const std::string id(string_at(event, "tool_call_id"));
  open_calls_.push_back({id, sub_agent_of(event)});
  send("TOOL_CALL_START",
       attributed(
           {{"toolCallId", id}, {"toolCallName", event.at("tool")}, {"parentMessageId", completed_reply_}},
           event));
  send("TOOL_CALL_ARGS", attributed({{"toolCallId", id}, {"delta", dump(event.at("input"))}}, event));
  send("TOOL_CALL_END", attributed(single("toolCallId", id), event));
}

void Translator::add_result(const json::object& event) {
  const std::string id(string_at(event, "tool_call_id"));
  std::erase(open_calls_, OpenCall{id, sub_agent_of(event)});
  if (client_calls_.erase(id) > 0 && client_messages_.has_result_of(id)) {
    return;
  }
  json::object fields{{"messageId", fmt::format("result-{}", event_id_)}, {"toolCallId", id}};
  std::string content(string_at(event, "output"));
  if (const std::string_view error = string_at(event, "error"); !error.empty()) {
    content = content.empty() ? std::string(error) : fmt::format("{}\n\n{}", error, content);
    fields["metadata"] = single("error", error);
  }
  fields["content"] = content;
  send("TOOL_CALL_RESULT", attributed(std::move(fields), event));
}

void Translator::change_sub_agent(const json::object& event) {
  const std::string call_id(string_at(event, "parent_tool_call_id"));
  const std::string_view phase = string_at(event, "phase");
  const auto open = std::ranges::find(sub_agents_, call_id, &SubAgent::call_id);
  const bool begins = phase == "started" || phase == "resumed";
  if (begins && open == sub_agents_.end()) {
    const std::string id = fmt::format("subagent-{}", event_id_);
    json::object started{{"subagentRunId", id}, {"name", event.at("agent")}};
    // The planner may run without a call.
    if (const auto call = std::ranges::find(open_calls_, call_id, &OpenCall::id); call != open_calls_.end()) {
      started["parentToolCallId"] = call_id;
      if (!call->sub_agent_id.empty()) {
        started["parentSubagentRunId"] = call->sub_agent_id;
      }
    }
    send("SUBAGENT_STARTED", started);
    sub_agents_.push_back({id, call_id, std::move(started)});
  } else if (!begins && open != sub_agents_.end()) {
    json::object fields = attributed({}, event);
    if (phase != "completed") {
      fields["code"] = phase;
      fields["message"] = phase == "cancelled" ? "The sub-agent was stopped." : "The sub-agent failed.";
    }
    send(phase == "completed" ? "SUBAGENT_FINISHED" : "SUBAGENT_ERROR", std::move(fields));
    sub_agents_.erase(open);
  }
}

void Translator::finish(json::object fields) {
  close_block();
  for (; !sub_agents_.empty(); sub_agents_.pop_back()) {
    send("SUBAGENT_FINISHED", {{"subagentRunId", sub_agents_.back().id}, {"outcome", outcome("suspended")}});
  }
  fields["threadId"] = run_.thread_id;
  fields["runId"] = run_.run_id;
  end("RUN_FINISHED", std::move(fields));
}

void Translator::end(std::string_view type, json::object fields) {
  json::array& usage = fields["usage"].emplace_array();
  for (auto& [model, total] : usage_by_model_) {
    usage.push_back(std::move(total));
  }
  is_muted_ = false;
  send(type, std::move(fields));
  has_ended_ = true;
}

std::string Translator::sub_agent_of(const json::object& event) const {
  const auto found =
      std::ranges::find(sub_agents_, string_at(event, "parent_tool_call_id"), &SubAgent::call_id);
  return found == sub_agents_.end() ? "" : found->id;
}

json::object Translator::attributed(json::object fields, const json::object& event) const {
  if (const std::string id = sub_agent_of(event); !id.empty()) {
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
  frames_.append("data: ").append(dump(fields)).append("\n\n");
}

}  // namespace engine::ag_ui

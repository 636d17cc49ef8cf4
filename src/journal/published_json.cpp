#include "journal/published_json.hpp"

#include "journal/names.hpp"
#include "security/result_secrets.hpp"

namespace engine {
namespace {

constexpr std::size_t max_files_listed = 1000;

/// Turns events and blocks into JSON. Ids and media are left alone. Other text is a view, the model's prose
/// or a payload, as docs/content-security.md sets out.
class Publisher {
 public:
  explicit Publisher(const Redactor& redactor) : redactor_(redactor), prose_(redactor.for_prose()) {}

  PublishedEvent operator()(const event::TurnStarted& started) const {
    return {"thread_lifecycle", {{"phase", "started"}, {"message_id", started.message_id}}};
  }

  PublishedEvent operator()(const event::TurnResumed& /*resumed*/) const {
    return {"thread_lifecycle", {{"phase", "resumed"}}};
  }

  PublishedEvent operator()(const event::TurnCompleted& completed) const {
    json::object fields{
        {"phase", "completed"}, {"message_id", completed.message_id}, {"stop_reason", completed.stop_reason}};
    const auto& paths = completed.files_changed;
    const std::size_t listed = std::min(paths.size(), max_files_listed);
    fields["files_changed"] = payload(json::value_from(std::span(paths).first(listed)));
    if (listed < paths.size()) {
      fields["files_omitted"] = paths.size() - listed;
    }
    if (!completed.stop_details.empty()) {
      fields["stop_details"] = redacted_json(completed.stop_details);
    }
    if (completed.output) {
      fields["output"] = payload(*completed.output);
    }
    return {"thread_lifecycle", std::move(fields)};
  }

  PublishedEvent operator()(const event::TurnCancelled& /*cancelled*/) const {
    return {"thread_lifecycle", {{"phase", "cancelled"}}};
  }

  PublishedEvent operator()(const event::TurnErrored& errored) const {
    return {"thread_lifecycle", {{"phase", "errored"}, {"error", name_of(errored.code)}}};
  }

  PublishedEvent operator()(const event::Failure& failure) const {
    return {"error", redacted_json(to_json(failure.error)).as_object()};
  }

  PublishedEvent operator()(const event::BlockStarted& block) const {
    return {"content_block_start", {{"block_index", block.index}, {"block_type", name_of(block.type)}}};
  }

  PublishedEvent operator()(const event::BlockStopped& block) const {
    return {"content_block_stop", {{"block_index", block.index}, {"block_type", name_of(block.type)}}};
  }

  PublishedEvent operator()(const event::Delta& delta) const {
    PublishedEvent published{delta.type == BlockType::thinking ? "thinking_delta" : "text_delta",
                             json::object(2)};
    published.fields.emplace("message_id", delta.message_id);
    published.fields.emplace("text", delta.text);
    return published;
  }

  PublishedEvent operator()(const event::ContentDiscarded& discarded) const {
    return {"content_discarded", {{"message_id", discarded.message_id}}};
  }

  PublishedEvent operator()(const event::ModelUsed& used) const {
    json::object fields = to_json(used.usage);
    fields["model"] = used.model;
    return {"usage", std::move(fields)};
  }

  PublishedEvent operator()(const event::ModelRetry& retry) const {
    return {"llm_retry",
            {{"attempt", retry.attempt},
             {"delay_ms", retry.delay.count()},
             {"model", retry.model},
             {"reason", redacted(retry.reason)}}};
  }

  PublishedEvent operator()(const event::LeftOut& part) const {
    return {"input_omitted", {{"kind", part.kind}, {"name", part.name}, {"reason", redacted(part.reason)}}};
  }

  PublishedEvent operator()(const event::CacheHitRatioAlert& alert) const {
    return {"cache_hit_ratio_alert", {{"ratio", alert.ratio}, {"threshold", alert.threshold}}};
  }

  PublishedEvent operator()(const event::Compacted& compacted) const {
    return {"compaction_event",
            {{"before_tokens", compacted.before_tokens},
             {"after_tokens", compacted.after_tokens},
             {"strategy", compacted.strategy}}};
  }

  PublishedEvent operator()(const event::ToolCalled& call) const {
    return {"tool_call",
            {{"tool", call.tool},
             {"tool_call_id", call.call_id},
             {"input", call.is_payload ? payload(call.input) : prose(call.input)}}};
  }

  PublishedEvent operator()(const event::ToolProgress& progress) const {
    return {"tool_progress",
            {{"tool_call_id", progress.call_id},
             {"progress", progress.progress},
             {"total", or_null(progress.total)},
             {"message", redacted(progress.message)}}};
  }

  PublishedEvent operator()(const event::ToolFinished& finished) const {
    return {"tool_result", result_fields(finished.call_id, finished.output, finished.error)};
  }

  PublishedEvent operator()(const event::RequestRaised& raised) const {
    json::object fields = request(raised.request);
    // Every event has it already.
    fields.erase("task_id");
    return {"hitl_request", std::move(fields)};
  }

  PublishedEvent operator()(const event::RequestResolved& resolved) const {
    json::object fields{{"request_id", resolved.request_id},
                        {"answer", redacted(resolved.answer)},
                        {"source", name_of(resolved.source)}};
    return {"hitl_resolved", with_parent_call(std::move(fields), resolved.parent_tool_call_id)};
  }

  PublishedEvent operator()(const event::Steered& steered) const {
    return {"steer_delivered", {{"message_id", steered.message_id}, {"message", redacted(steered.message)}}};
  }

  PublishedEvent operator()(const event::SubAgentChanged& change) const {
    return {"subagent_lifecycle", {{"agent", change.name}, {"phase", change.phase}}};
  }

  PublishedEvent operator()(const event::PlanUpdated& updated) const {
    return {"plan_update", prose(updated.charter).as_object()};
  }

  PublishedEvent operator()(const event::WorkingMemoryUpdated& updated) const {
    return {"working_memory_update", {{"key", prose_.redact(updated.key)}, {"value", prose(updated.value)}}};
  }

  PublishedEvent operator()(const event::MemoryRetrieved& retrieved) const {
    json::value report = retrieved.report;
    redactor_.for_memory().redact(report);
    return {"memory_retrieval", std::move(report.as_object())};
  }

  [[nodiscard]] json::object request(const PendingRequest& pending) const {
    json::value input = payload(pending.input);
    if (!pending.is_payload && pending.question.kind != QuestionKind::client_tool) {
      // A person approves what the prompt shows, so no command may hide inside a mask.
      prose_.redact_words(input);
    }
    json::object fields{{"request_id", pending.id},
                        {"task_id", pending.task_id},
                        {"kind", name_of(pending.question.kind)},
                        {"question", prose_.redact_words(pending.question.text)},
                        {"reason", prose_.redact(pending.question.reason)},
                        {"options", prose(json::value_from(pending.question.options))},
                        {"tool", pending.tool},
                        {"tool_call_id", pending.tool_call_id},
                        {"input", std::move(input)},
                        {"created_at", to_iso(pending.created_at)},
                        {"expires_at", to_iso(pending.expires_at)}};
    return with_parent_call(std::move(fields), pending.parent_tool_call_id);
  }

  void add(json::array& content, const TextBlock& block) const {
    content.push_back({{"type", "text"}, {"text", redacted(block.text)}});
  }

  void add(json::array& content, const ThinkingBlock& block) const {
    if (!block.text.empty()) {
      content.push_back({{"type", "thinking"}, {"text", prose_.redact(block.text)}});
    }
  }

  void add(json::array& /*content*/, const ContextBlock& /*hidden*/) const {}

  void add(json::array& content, const MediaBlock& block) const {
    json::object source{{"type", "url"}, {"url", redacted(block.url)}};
    if (block.base64) {
      source = {{"type", "base64"}, {"media_type", block.media_type}, {"data", *block.base64}};
    }
    content.push_back({{"type", name_of(block.kind)}, {"source", std::move(source)}});
  }

  void add(json::array& content, const ToolCall& call) const {
    content.push_back({{"type", "tool_use"},
                       {"id", call.id},
                       {"name", call.name},
                       {"input", call.is_payload ? payload(call.input) : prose(call.input)}});
  }

  void add(json::array& content, const ToolResult& result) const {
    json::object fields = result_fields(result.call_id, result.output.text, result.output.error_text());
    fields["type"] = "tool_result";
    content.push_back(std::move(fields));
    for (const MediaBlock& media : result.output.media) {
      add(content, media);
    }
  }

 private:
  [[nodiscard]] std::string redacted(std::string_view text) const { return redactor_.redact(text); }

  [[nodiscard]] json::value redacted_json(json::value value) const {
    redactor_.redact(value);
    return value;
  }

  [[nodiscard]] json::value prose(json::value value) const {
    prose_.redact(value);
    return value;
  }

  [[nodiscard]] json::value payload(json::value value) const {
    redactor_.secrets().mask(value);
    return value;
  }

  [[nodiscard]] json::object result_fields(std::string_view call_id, std::string_view output,
                                           std::string_view error) const {
    json::object fields{{"tool_call_id", call_id}, {"output", redacted(output)}};
    if (!error.empty()) {
      fields["error"] = redacted(error);
    }
    return fields;
  }

  Redactor redactor_;
  Redactor prose_;
};

}  // namespace

PublishedEvent publish(const Event& event, const Redactor& redactor) {
  return std::visit(Publisher(redactor), event);
}

bool is_written_by_model(const Event& event) {
  return std::holds_alternative<event::ToolCalled>(event) ||
         std::holds_alternative<event::PlanUpdated>(event) ||
         std::holds_alternative<event::WorkingMemoryUpdated>(event);
}

void add_results(ResultSecrets& results, const std::shared_ptr<const Message>& message) {
  for (const ToolResult* result : blocks_of<ToolResult>(*message)) {
    results.add({message, &result->output.text});
    if (result->output.error) {
      results.add({message, &result->output.error->message});
    }
  }
}

json::object publish(const PendingRequest& request, const Redactor& redactor) {
  return Publisher(redactor).request(request);
}

json::object publish(const Message& message, const Redactor& redactor) {
  const Publisher publisher(message.role == Role::assistant ? redactor.for_prose() : redactor);
  json::array content;
  for (const Block& block : message.content) {
    std::visit([&](const auto& kind) { publisher.add(content, kind); }, block);
  }
  return {{"id", message.id},
          {"role", name_of(message.role)},
          {"content", std::move(content)},
          {"created_at", to_iso(message.created_at)}};
}

json::object with_parent_call(json::object fields, std::string_view call_id) {
  if (!call_id.empty()) {
    fields["parent_tool_call_id"] = call_id;
  }
  return fields;
}

json::object to_json(const Usage& usage) {
  return {{"input_tokens", usage.input_tokens},
          {"output_tokens", usage.output_tokens},
          {"cache_hit_tokens", usage.cache_hit_tokens},
          {"cache_write_tokens", usage.cache_write_tokens},
          {"cost_usd", or_null(usage.cost_usd)}};
}

}  // namespace engine

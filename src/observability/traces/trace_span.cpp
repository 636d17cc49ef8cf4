#include "observability/traces/trace_span.hpp"

#include <fmt/format.h>

#include "observability/stored_event.hpp"

namespace engine::observability {
namespace {

std::string_view conventional_name(std::string_view provider) {
  constexpr auto names = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"gemini", "gcp.gemini"},
      {"vertex", "gcp.vertex_ai"},
      {"bedrock", "aws.bedrock"},
      {"azure", "azure.ai.openai"},
  });
  const auto* found =
      std::ranges::find(names, provider, &std::pair<std::string_view, std::string_view>::first);
  return found == names.end() ? provider : found->second;
}

class Describer {
 public:
  Describer(TraceSpan& span, const security::Redactor& redactor) : span_(span), redactor_(redactor) {}

  void operator()(const span::Turn& turn) {
    (*this)(span::SubAgent{turn.agent, turn.outcome, turn.error});
    set("engine.turn.id", turn.turn_id);
  }

  void operator()(const span::SubAgent& agent) {
    name("invoke_agent", agent.agent);
    set("gen_ai.agent.name", agent.agent);
    set("engine.outcome", agent.outcome);
    set("error.type", agent.error);
  }

  void operator()(const span::ModelCall& call) {
    const std::string_view origin = call.model;
    const std::string_view model = origin.substr(origin.find(':') + 1);
    name(call.purpose == "embedding" ? "embeddings" : "chat", model);
    span_.is_client = true;
    set("gen_ai.provider.name", conventional_name(origin.substr(0, origin.find(':'))));
    set("gen_ai.request.model", model);
    set("engine.purpose", call.purpose);
    json::object& attributes = span_.attributes;
    if (call.max_tokens) {
      attributes["gen_ai.request.max_tokens"] = *call.max_tokens;
    }
    if (call.temperature) {
      attributes["gen_ai.request.temperature"] = *call.temperature;
    }
    if (call.outcome == "ok") {
      set("gen_ai.response.model", model);
    } else {
      set("error.type", call.outcome);
    }
    if (call.outcome == "ok" && call.purpose != "embedding") {
      attributes["gen_ai.response.finish_reasons"].emplace_array().emplace_back(call.finish_reason);
    }
    if (call.outcome == "ok" || call.input_tokens > 0) {
      add_usage(call);
    }
  }

  void operator()(const span::ToolUse& use) {
    name("execute_tool", use.tool);
    set("gen_ai.tool.name", use.tool);
    set("gen_ai.tool.call.id", use.call_id);
    set("error.type", use.error);
  }

  void operator()(const span::ToolCall& call) { (*this)(span::ToolUse{.tool = call.tool}); }

  /// The rule is left out, since one from a remembered answer may quote a command.
  void operator()(const span::Permission& verdict) {
    name("decide_permission", verdict.tool);
    span_.attributes["engine.permission.granted"] = verdict.granted;
    set("engine.permission.source", verdict.source);
  }

  void operator()(const span::Wait& wait) {
    name("wait_for_answer", wait.tool);
    set("engine.answer.source", name_of(wait.source));
  }

  void operator()(const span::Recall& /*recall*/) { name("recall_memory", ""); }

 private:
  void name(std::string_view operation, std::string_view subject) {
    span_.name = fmt::format("{}{}{}", operation, subject.empty() ? "" : " ", as_name(subject, redactor_));
    set("gen_ai.operation.name", operation);
  }

  void set(std::string_view key, std::string_view text) {
    if (!text.empty()) {
      span_.attributes[key] = as_name(text, redactor_);
    }
  }

  void add_usage(const Usage& usage) {
    json::object& attributes = span_.attributes;
    attributes["gen_ai.usage.input_tokens"] = usage.input_tokens;
    attributes["gen_ai.usage.output_tokens"] = usage.output_tokens;
    attributes["gen_ai.usage.cache_read.input_tokens"] = usage.cache_hit_tokens;
    // Back ends differ on this name.
    attributes["gen_ai.usage.cache_write.input_tokens"] = usage.cache_write_tokens;
    attributes["gen_ai.usage.cache_creation.input_tokens"] = usage.cache_write_tokens;
    if (usage.cost_usd) {
      attributes["engine.cost_usd"] = *usage.cost_usd;
    }
  }

  TraceSpan& span_;
  const security::Redactor& redactor_;
};

}  // namespace

Trace trace_of(const SpanContext& context) {
  return context.trace ? *context.trace : *SpanContext::root("", context.id, {}).trace;
}

TraceSpan describe(const Span& span, const security::Redactor& redactor) {
  const SpanContext& context = span.context;
  const Trace trace = trace_of(context);
  TraceSpan described{.trace_id = trace.id,
                      .trace_state = redactor.secrets().mask(trace.state),
                      .id = context.id,
                      .parent_id = context.parent_id.empty() ? trace.caller_span_id : context.parent_id};
  std::visit(Describer(described, redactor), span.work);
  return described;
}

}  // namespace engine::observability

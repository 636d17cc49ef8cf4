#include "skills/rpc.hpp"

#include <fmt/format.h>

#include "base/ids.hpp"
#include "base/off_loop.hpp"
#include "base/text.hpp"
#include "catalog/builtin_names.hpp"
#include "catalog/skill.hpp"
#include "permissions/policy.hpp"
#include "tools/call_span.hpp"

namespace engine::skills {
namespace {

Error needs_a_person(const Question& question) {
  return {ErrorCode::permission_denied,
          fmt::format("This call would have to wait for an answer{}{}. Make it through /execute.",
                      question.reason.empty() ? "" : ": ", question.reason)};
}

/// Stands in for a turn: it answers no question, shows no event, and gives a skill one model call without
/// tools.
class RpcScope : public tools::CallScope, public Approver, public TurnEvents, public tools::Delegator {
 public:
  RpcScope(llm::Models& models, tools::CallHooks& hooks) : models_(models), hooks_(hooks) {}

  Async<Verdict> consult(const tools::HookPoint& point) override { return hooks_.consult(point); }

  Async<bool> before_run(const tools::CallReview& review, tools::CallContext& context) override {
    span_ = context.span;
    has_started_program_ = review.footprint.runs_program;
    co_return true;
  }

  Async<> after_run(const tools::CallReview& /*review*/, ToolOutput& /*output*/) override { co_return; }

  Async<Answer> ask(Question question, std::stop_token /*stop*/, IsSettled is_settled) override {
    // A running program may already have had effects, so the caller gets its result instead of an error
    // that invites a retry.
    if (!(is_settled && is_settled()) && !has_started_program_) {
      failure_ = needs_a_person(question);
    }
    co_return Answer{.source = Answer::Source::unattended};
  }

  void emit(Event /*event*/) override {}

  Async<ToolOutput> delegate(tools::Delegation delegation, std::stop_token stop) override {
    llm::ModelRequest request{
        .model = delegation.model,
        .system = delegation.system_prompt,
        .messages = {std::make_shared<Message>(Message{.content = {TextBlock{delegation.task}}})},
        .parent_span = span_,
        .purpose = "rpc"};
    auto reply = co_await models_.complete(std::move(request), nullptr, stop);
    if (!reply) {
      failure_ = reply.error();
      co_return ToolOutput();
    }
    ToolOutput output;
    if (reply->stop_reason == llm::StopReason::max_tokens) {
      output = tool_failure(Reason::max_tokens, "the reply was cut off at the output limit");
    } else if (reply->stop_reason == llm::StopReason::refusal) {
      output = tool_failure(Reason::refusal, "the model declined");
    }
    output.text = text_of({.content = std::move(reply->content)});
    co_return output;
  }

  [[nodiscard]] const std::optional<Error>& failure() const { return failure_; }

 private:
  llm::Models& models_;
  tools::CallHooks& hooks_;
  SpanContext span_;
  bool has_started_program_ = false;
  std::optional<Error> failure_;
};

std::shared_ptr<tools::Tool> tool_for(const std::string& method, const tools::ToolList& tools) {
  const std::string name = method.substr(method.find('.') + 1);
  if (method.starts_with("tool.")) {
    return catalog::is_builtin_tool(name) && !catalog::is_platform_tool(name) ? nullptr
                                                                              : tools::find_tool(tools, name);
  }
  if (method.starts_with("skill.")) {
    return tools::find_tool(tools, catalog::skill_tool_name(name));
  }
  for (const char* tool :
       {"memory_search", "memory_episode_write", "memory_forget", "knowledge_search", "knowledge_write"}) {
    if (method.starts_with("memory.") && (tool == name || tool == "memory_" + name)) {
      return tools::find_tool(tools, tool);
    }
  }
  return nullptr;
}

/// The error that a tool's failure amounts to, if it is a refusal.
std::optional<Error> as_refusal(const ToolError& error) {
  switch (error.reason) {
    case Reason::permission_denied:
      return Error{ErrorCode::permission_denied, error.message};
    case Reason::invalid_input:
      return Error{
          ErrorCode::validation_failed, "`params` is not valid: " + error.message, {{"field", "params"}}};
    case Reason::unavailable:
    case Reason::sandbox_unavailable:
      return Error{ErrorCode::unavailable, error.message};
    default:
      return std::nullopt;
  }
}

}  // namespace

Async<Result<ToolOutput>> Rpc::call(std::string method, json::object params, MemoryAccess memory,
                                    std::stop_token stop, TraceHeaders caller) {
  const std::shared_ptr<tools::Tool> tool = tool_for(method, registry_.tools());
  if (!tool) {
    co_return fail(
        ErrorCode::not_found,
        fmt::format("`method` {} is no tool.NAME, skill.NAME or memory.OP that runs outside a turn",
                    head_of(method, 200)),
        {{"field", "method"}});
  }
  if (co_await off_loop(bounded_size(params), [&] { return secrets_.found_in(json::value(params)); })) {
    co_return fail(ErrorCode::permission_denied, "`params` holds one of the Engine's own credentials",
                   {{"field", "params"}});
  }
  RpcScope scope(models_, hooks_);
  ToolOutput output;
  const permissions::Requester requester = executor_.policy().requester_for("");
  const ToolCall call{new_id("rpc"), tool->definition().name, std::move(params)};
  const SpanContext span = SpanContext::root("", call.id, caller);
  EventSink& sink = executor_.policy().audit_log();
  sink.begin_span(tools::span_of_call(span, call, nullptr, sink));
  json::object input = co_await off_loop(bounded_size(call.input), [&] { return call.input; });
  if (auto reviewed = co_await executor_.review(tool, std::move(input), requester.workspace)) {
    const tools::CallContext context{.call_id = call.id,
                                     .idempotency_key = call.id,
                                     .span = span,
                                     .stop = stop,
                                     .approver = scope,
                                     .events = scope,
                                     .delegator = &scope,
                                     .memory = std::move(memory)};
    output = co_await executor_.run(std::move(*reviewed), requester, context, scope);
  } else {
    output = std::move(reviewed.error());
  }
  sink.end_span(tools::span_of_call(span, call, &output, sink));
  if (const auto failure = scope.failure() ? scope.failure() : output.error.and_then(as_refusal)) {
    co_return std::unexpected(*failure);
  }
  co_return output;
}

}  // namespace engine::skills

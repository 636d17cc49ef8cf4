#include "skills/rpc.hpp"

#include <array>

#include "base/ids.hpp"
#include "base/text.hpp"
#include "catalog/builtin_names.hpp"
#include "tools/find_tool.hpp"

namespace engine {
namespace {

Error needs_a_person(const Question& question) {
  return {ErrorCode::permission_denied,
          fmt::format("This call would have to wait for an answer{}{}. Make it through /execute.",
                      question.reason.empty() ? "" : ": ", question.reason)};
}

/// Stands in for a turn: it answers no question, shows no event, and gives a skill one model call without
/// tools.
class Surroundings : public Approver, public TurnEvents, public Delegator {
 public:
  Surroundings(Herald& herald, bool runs_program) : herald_(herald), runs_program_(runs_program) {}

  Async<std::optional<ToolOutput>> obtain_permission(Question permission, std::stop_token /*stop*/) override {
    // A program that asks has begun to have effects, so its caller needs the result and must not run it
    // again.
    if (!runs_program_) {
      failure_ = needs_a_person(permission);
    }
    co_return tool_failure("permission_denied", permission.reason + ", and /rpc has nobody to ask");
  }

  Async<Answer> ask(Question question, std::stop_token /*stop*/) override {
    failure_ = needs_a_person(question);
    co_return Answer{.source = Answer::Source::unattended};
  }

  void emit(Event /*event*/) override {}

  Async<ToolOutput> delegate(Delegation delegation, std::stop_token stop) override {
    ModelRequest request{
        .model = delegation.model,
        .system = delegation.system_prompt,
        .messages = {std::make_shared<Message>(Message{.content = {TextBlock{delegation.task}}})},
        .purpose = "rpc"};
    auto reply = co_await herald_.complete(std::move(request), nullptr, stop);
    if (!reply) {
      failure_ = reply.error();
      co_return ToolOutput();
    }
    ToolOutput output;
    if (reply->stop_reason == StopReason::max_tokens) {
      output = tool_failure("max_tokens", "the reply was cut off at the output limit");
    } else if (reply->stop_reason == StopReason::refusal) {
      output = tool_failure("refusal", "the model declined");
    }
    output.text = text_of({.content = std::move(reply->content)});
    co_return output;
  }

  [[nodiscard]] const std::optional<Error>& failure() const { return failure_; }

 private:
  Herald& herald_;
  bool runs_program_;
  std::optional<Error> failure_;
};

std::shared_ptr<Tool> tool_for(const std::string& method, const ToolList& tools) {
  const std::string name = method.substr(method.find('.') + 1);
  if (method.starts_with("tool.")) {
    return is_builtin_tool(name) && !is_platform_tool(name) ? nullptr : find_tool(tools, name);
  }
  if (method.starts_with("skill.")) {
    return find_tool(tools, skill_tool_name(name));
  }
  for (const char* tool :
       {"memory_search", "memory_episode_write", "memory_forget", "knowledge_search", "knowledge_write"}) {
    if (method.starts_with("memory.") && (tool == name || tool == "memory_" + name)) {
      return find_tool(tools, tool);
    }
  }
  return nullptr;
}

}  // namespace

std::optional<Error> as_refusal(const ToolOutput& output) {
  constexpr auto codes = std::to_array<std::pair<std::string_view, ErrorCode>>({
      {"permission_denied: ", ErrorCode::permission_denied},
      {"invalid_input: ", ErrorCode::validation_failed},
      {"unavailable: ", ErrorCode::unavailable},
      {"sandbox_unavailable: ", ErrorCode::unavailable},
  });
  for (const auto& [reason, code] : codes) {
    if (output.error.starts_with(reason)) {
      return Error{code, output.error.substr(reason.size())};
    }
  }
  return std::nullopt;
}

Async<Result<ToolOutput>> Rpc::call(std::string method, json::object params) {
  const std::shared_ptr<Tool> tool = tool_for(method, tools_.every_tool());
  if (!tool) {
    co_return fail(
        ErrorCode::not_found,
        fmt::format("`method` {} is no tool.NAME, skill.NAME or memory.OP that runs outside a turn",
                    head_of(method, 200)),
        {{"field", "method"}});
  }
  if (secrets_.found_in(json::value(params))) {
    co_return fail(ErrorCode::permission_denied, "`params` holds one of the Engine's own credentials",
                   {{"field", "params"}});
  }
  if (const auto problem = tool->input_problem(params)) {
    co_return fail(ErrorCode::validation_failed, "`params` is not valid: " + *problem, {{"field", "params"}});
  }
  const CallReview review = tool->review(params);
  if (review.permission) {
    co_return std::unexpected(needs_a_person(*review.permission));
  }
  Surroundings surroundings(herald_, review.footprint.runs_program);
  ToolOutput output = co_await tool->run(std::move(params), {.call_id = new_id("rpc"),
                                                             .approver = surroundings,
                                                             .events = surroundings,
                                                             .delegator = &surroundings});
  if (const auto failure = surroundings.failure() ? surroundings.failure() : as_refusal(output)) {
    co_return std::unexpected(*failure);
  }
  co_return output;
}

}  // namespace engine

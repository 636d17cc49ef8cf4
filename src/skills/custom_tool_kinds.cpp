#include "skills/custom_tool_kinds.hpp"

#include <fmt/format.h>

#include "base/overloaded.hpp"
#include "security/unicode.hpp"
#include "tools/answer_output.hpp"
#include "tools/find_tool.hpp"

namespace engine {
namespace {

/// Adds `requires_permission` to what a kind of tool needs by itself.
class DefinedTool : public Tool {
 public:
  explicit DefinedTool(const CustomTool& custom)
      : Tool(custom.definition), requires_permission_(custom.requires_permission) {}

  [[nodiscard]] CallReview review(const json::object& input) const final {
    CallReview review = own_review(input);
    if (requires_permission_) {
      // It names no operation, so the answer is never remembered.
      Question question{.text = fmt::format("Run {}?\n{}", definition().name, escape_invisible(dump(input))),
                        .reason = definition().name + " needs permission for every call"};
      if (review.permission) {
        question.reason += ", and " + review.permission->reason;
      }
      review.permission = std::move(question);
    }
    return review;
  }

 private:
  /// By default the Engine runs nothing, and the application may do anything.
  [[nodiscard]] virtual CallReview own_review(const json::object& /*input*/) const {
    return {.read_only = true, .irreversible = true};
  }

  bool requires_permission_;
};

class InertTool : public DefinedTool {
 public:
  using DefinedTool::DefinedTool;

  [[nodiscard]] bool takes_payload() const override { return true; }

  Async<ToolOutput> run(json::object /*input*/, CallContext /*context*/) override {
    co_return ToolOutput{.text = "The application has received this call."};
  }
};

/// Read-only, because a call that is resumed finds its request again and asks nothing twice.
class ClientTool : public DefinedTool {
 public:
  using DefinedTool::DefinedTool;

  [[nodiscard]] bool takes_payload() const override { return true; }

  Async<ToolOutput> run(json::object /*input*/, CallContext context) override {
    const Answer answer = co_await context.approver.ask(
        {.kind = QuestionKind::client_tool,
         .text = fmt::format("Run {} and answer with its result.", definition().name),
         .survives_restart = true},
        context.stop);
    if (answer.source == Answer::Source::withdrawn) {
      co_return tool_failure("cancelled", "the call was withdrawn; the application may have run it");
    }
    co_return answer.given()
        ? output_of(answer)
        : tool_failure("no_answer", "the application did not answer; it may have run the call");
  }
};

class CommandTool : public DefinedTool {
 public:
  CommandTool(const CustomTool& custom, const implementation::Command& command, ScriptRunner& runner)
      : DefinedTool(custom),
        launch_{.arguments = command.arguments, .read_paths = command.read_paths},
        runner_(runner) {}

  Async<ToolOutput> run(json::object input, CallContext context) override {
    return runner_.run_program(launch_, std::move(input), context);
  }

 private:
  [[nodiscard]] CallReview own_review(const json::object& /*input*/) const override {
    return {.footprint = {.runs_program = true, .writes_more = true}};
  }

  Launch launch_;
  ScriptRunner& runner_;
};

/// Hands its input to another tool, whose schema and permission check still hold.
class WrapperTool : public DefinedTool {
 public:
  WrapperTool(const CustomTool& custom, std::string target_name, const ToolList& targets)
      : DefinedTool(custom),
        target_name_(std::move(target_name)),
        target_(find_tool(targets, target_name_)) {}

  Async<ToolOutput> run(json::object input, CallContext context) override {
    if (auto refusal = refusal_of(input)) {
      co_return std::move(*refusal);
    }
    co_return co_await target_->run(std::move(input), context);
  }

 private:
  [[nodiscard]] CallReview own_review(const json::object& input) const override {
    return refusal_of(input) ? CallReview{.read_only = true} : target_->review(input);
  }

  [[nodiscard]] std::optional<ToolOutput> refusal_of(const json::object& input) const {
    if (!target_) {
      return tool_failure("unavailable",
                          fmt::format("this tool runs {}, which is not available", target_name_));
    }
    if (const auto problem = target_->input_problem(input)) {
      return tool_failure("invalid_input", fmt::format("this tool runs {}: {}", target_name_, *problem));
    }
    return std::nullopt;
  }

  std::string target_name_;
  std::shared_ptr<Tool> target_;
};

}  // namespace

std::shared_ptr<Tool> make_custom_tool(const CustomTool& custom, const ToolList& targets,
                                       ScriptRunner& runner) {
  using Made = std::shared_ptr<Tool>;
  const auto wrap = [&](std::string target) -> Made {
    return std::make_shared<WrapperTool>(custom, std::move(target), targets);
  };
  return std::visit(
      Overloaded{[&](const implementation::None&) -> Made { return std::make_shared<InertTool>(custom); },
                 [&](const implementation::Client&) -> Made { return std::make_shared<ClientTool>(custom); },
                 [&](const implementation::Command& command) -> Made {
                   return std::make_shared<CommandTool>(custom, command, runner);
                 },
                 [&](const implementation::Platform& platform) { return wrap(platform.tool); },
                 [&](const implementation::Skill& skill) { return wrap(skill_tool_name(skill.name)); },
                 [&](const implementation::Mcp& mcp) { return wrap(mcp.server + "." + mcp.action); }},
      custom.implementation);
}

std::shared_ptr<Tool> make_client_tool(ToolDefinition definition) {
  return std::make_shared<ClientTool>(CustomTool{.definition = std::move(definition)});
}

}  // namespace engine

#include "skills/custom_tool_kinds.hpp"

#include "base/overloaded.hpp"
#include "tools/client_tool.hpp"
#include "tools/registry.hpp"

namespace engine::skills {
namespace {

/// The Engine runs nothing of it: the application reads the call, or the executor runs the tool that it
/// wraps.
class DeclaredTool : public tools::Tool {
 public:
  using tools::Tool::Tool;

  [[nodiscard]] tools::CallReview review(const json::object& /*input*/) const override {
    return {.replayable = true, .irreversible = true};
  }

  Async<ToolOutput> run(json::object /*input*/, tools::CallContext /*context*/) override {
    co_return ToolOutput{.text = "The application has received this call."};
  }
};

class CommandTool : public tools::Tool {
 public:
  CommandTool(const catalog::CustomTool& custom, const catalog::implementation::Command& command,
              ScriptRunner& runner)
      : tools::Tool(custom.definition, {.requires_permission = custom.requires_permission}),
        launch_{.arguments = command.arguments, .read_paths = command.read_paths},
        runner_(runner) {}

  [[nodiscard]] tools::CallReview review(const json::object& /*input*/) const override {
    return {.footprint = {.runs_program = true, .writes_more = true}};
  }

  Async<ToolOutput> run(json::object input, tools::CallContext context) override {
    return runner_.run_program(launch_, std::move(input), context);
  }

 private:
  sandbox::Launch launch_;
  ScriptRunner& runner_;
};

}  // namespace

std::shared_ptr<tools::Tool> make_custom_tool(const catalog::CustomTool& custom,
                                              const tools::ToolList& targets, ScriptRunner& runner) {
  using Made = std::shared_ptr<tools::Tool>;
  const auto declare = [&](tools::ToolTraits traits) -> Made {
    traits.requires_permission = custom.requires_permission;
    return std::make_shared<DeclaredTool>(custom.definition, std::move(traits));
  };
  const auto wrap = [&](const std::string& name) {
    return declare({.wraps = tools::WrappedTool{name, tools::find_tool(targets, name)}});
  };
  return std::visit(
      Overloaded{
          [&](const catalog::implementation::None&) { return declare({.takes_payload = true}); },
          [&](const catalog::implementation::Client&) {
            return tools::make_client_tool(custom.definition, custom.requires_permission);
          },
          [&](const catalog::implementation::Command& command) -> Made {
            return std::make_shared<CommandTool>(custom, command, runner);
          },
          [&](const catalog::implementation::Platform& platform) { return wrap(platform.tool); },
          [&](const catalog::implementation::Skill& skill) {
            return wrap(catalog::skill_tool_name(skill.name));
          },
          [&](const catalog::implementation::Mcp& mcp) { return wrap(mcp.server + "." + mcp.action); }},
      custom.implementation);
}

}  // namespace engine::skills

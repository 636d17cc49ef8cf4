#include "skills/custom_tool_kinds.hpp"

#include "base/overloaded.hpp"
#include "tools/client_tool.hpp"
#include "tools/registry.hpp"

namespace engine {
namespace {

/// The Engine runs nothing of it: the application reads the call, or the executor runs the tool that it
/// wraps.
class DeclaredTool : public Tool {
 public:
  using Tool::Tool;

  [[nodiscard]] CallReview review(const json::object& /*input*/) const override {
    return {.replayable = true, .irreversible = true};
  }

  Async<ToolOutput> run(json::object /*input*/, CallContext /*context*/) override {
    co_return ToolOutput{.text = "The application has received this call."};
  }
};

class CommandTool : public Tool {
 public:
  CommandTool(const CustomTool& custom, const implementation::Command& command, ScriptRunner& runner)
      : Tool(custom.definition, {.requires_permission = custom.requires_permission}),
        launch_{.arguments = command.arguments, .read_paths = command.read_paths},
        runner_(runner) {}

  [[nodiscard]] CallReview review(const json::object& /*input*/) const override {
    return {.footprint = {.runs_program = true, .writes_more = true}};
  }

  Async<ToolOutput> run(json::object input, CallContext context) override {
    return runner_.run_program(launch_, std::move(input), context);
  }

 private:
  Launch launch_;
  ScriptRunner& runner_;
};

}  // namespace

std::shared_ptr<Tool> make_custom_tool(const CustomTool& custom, const ToolList& targets,
                                       ScriptRunner& runner) {
  using Made = std::shared_ptr<Tool>;
  const auto declare = [&](ToolTraits traits) -> Made {
    traits.requires_permission = custom.requires_permission;
    return std::make_shared<DeclaredTool>(custom.definition, std::move(traits));
  };
  const auto wrap = [&](const std::string& name) {
    return declare({.wraps = WrappedTool{name, find_tool(targets, name)}});
  };
  return std::visit(
      Overloaded{[&](const implementation::None&) { return declare({.takes_payload = true}); },
                 [&](const implementation::Client&) {
                   return make_client_tool(custom.definition, custom.requires_permission);
                 },
                 [&](const implementation::Command& command) -> Made {
                   return std::make_shared<CommandTool>(custom, command, runner);
                 },
                 [&](const implementation::Platform& platform) { return wrap(platform.tool); },
                 [&](const implementation::Skill& skill) { return wrap(skill_tool_name(skill.name)); },
                 [&](const implementation::Mcp& mcp) { return wrap(mcp.server + "." + mcp.action); }},
      custom.implementation);
}

}  // namespace engine

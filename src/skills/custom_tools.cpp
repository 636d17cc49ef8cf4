#include "skills/custom_tools.hpp"

#include "base/overloaded.hpp"
#include "catalog/builtin_names.hpp"
#include "skills/http_tool.hpp"
#include "tools/client_tool.hpp"

namespace engine::skills {
namespace {

/// A tool with no code of its own: the application reads the call, or the executor runs the wrapped tool.
class DeclaredTool : public tools::Tool {
 public:
  using tools::Tool::Tool;

  [[nodiscard]] tools::CallReview review(const json::object& /*input*/,
                                         const Workspace& /*workspace*/) const override {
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

  [[nodiscard]] tools::CallReview review(const json::object& /*input*/,
                                         const Workspace& /*workspace*/) const override {
    return {.footprint = {.runs_program = true, .writes_more = true}};
  }

  Async<ToolOutput> run(json::object input, tools::CallContext context) override {
    return runner_.run_program(launch_, std::move(input), context);
  }

 private:
  sandbox::Launch launch_;
  ScriptRunner& runner_;
};

/// A wrapper takes its target from `targets` now. If the target is missing, its calls fail with
/// `unavailable`.
std::shared_ptr<tools::Tool> make_custom_tool(const catalog::CustomTool& custom,
                                              const tools::ToolList& targets, ScriptRunner& runner,
                                              sandbox::Gateway& gateway) {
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
          [&](const catalog::implementation::Http& http) { return make_http_tool(custom, http, gateway); },
          [&](const catalog::implementation::Platform& platform) { return wrap(platform.tool); },
          [&](const catalog::implementation::Skill& skill) {
            return wrap(catalog::skill_tool_name(skill.name));
          },
          [&](const catalog::implementation::Mcp& mcp) { return wrap(mcp.server + "." + mcp.action); }},
      custom.implementation);
}

}  // namespace

catalog::ByName<catalog::CustomTool> CustomTools::all() {
  catalog::ByName<catalog::CustomTool> tools = catalog_.tools;
  tools.insert(store_.all().begin(), store_.all().end());
  return tools;
}

Result<catalog::CustomTool> CustomTools::admit(std::string_view name, json::value definition) const {
  TRY(check_storable(definition, secrets_));
  TRY(check_unmasked(definition));
  if (definition.is_object() && Fields(definition).find("name") == nullptr) {
    definition.get_object()["name"] = name;
  }
  auto tool = TRY(catalog::parse_custom_tool(definition));
  if (tool.definition.name != name) {
    return fail(ErrorCode::validation_failed, "`name` must be the name in the path", {{"field", "name"}});
  }
  return tool;
}

Result<> CustomTools::put(const catalog::CustomTool& tool) {
  TRY(check_changeable(tool.definition.name));
  if (const auto* skill = std::get_if<catalog::implementation::Skill>(&tool.implementation);
      skill != nullptr && !skills_.all().contains(skill->name)) {
    return catalog::unknown_skill(*skill);
  }
  return store_.put(tool.definition.name, tool);
}

Result<> CustomTools::remove(std::string_view name) {
  TRY(check_changeable(name));
  if (!store_.remove(name)) {
    return fail(ErrorCode::not_found, fmt::format("There is no custom tool {}", name));
  }
  return {};
}

tools::ToolList CustomTools::tools() {
  const catalog::ByName<catalog::CustomTool> definitions = all();
  const tools::ToolList targets = definitions.empty() ? tools::ToolList() : registry_.tools(this);
  tools::ToolList tools;
  for (const auto& [name, definition] : definitions) {
    tools.push_back(make_custom_tool(*definition, targets, runner_, gateway_));
  }
  return tools;
}

Result<> CustomTools::check_changeable(std::string_view name) const {
  if (catalog::is_builtin_tool(name)) {
    return fail(ErrorCode::permission_denied, fmt::format("{} is a built-in tool", name));
  }
  if (is_in_catalog(name)) {
    return fail(ErrorCode::permission_denied,
                fmt::format("{} is a tool of the catalog: change its file", name));
  }
  return {};
}

}  // namespace engine::skills

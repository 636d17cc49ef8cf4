#include "skills/skill_tool.hpp"

#include <fmt/format.h>

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "skills/prompt_template.hpp"

namespace engine::skills {
namespace {

constexpr std::size_t page_bytes = 50'000;

class ScriptTool : public tools::Tool {
 public:
  ScriptTool(std::string name, std::string description, std::shared_ptr<const catalog::Skill> skill,
             ScriptRunner& runner)
      : tools::Tool({std::move(name), std::move(description), script_input_schema(*skill)}),
        skill_(std::move(skill)),
        runner_(runner) {}

  [[nodiscard]] tools::CallReview review(const json::object& /*input*/,
                                         const Workspace& /*workspace*/) const override {
    return {.footprint = {.runs_program = true, .writes_more = true}};
  }

  Async<ToolOutput> run(json::object input, tools::CallContext context) override {
    return runner_.run_script(skill_, std::move(input), context);
  }

 private:
  std::shared_ptr<const catalog::Skill> skill_;
  ScriptRunner& runner_;
};

json::object file_input_schema(const catalog::Skill& skill) {
  json::array names;
  for (const auto& [name, content] : skill.files) {
    names.emplace_back(name);
  }
  return {{"type", "object"},
          {"properties",
           {{"path", {{"type", "string"}, {"enum", std::move(names)}}},
            {"offset", {{"type", "integer"}, {"minimum", 0}, {"description", "The byte to start at."}}}}},
          {"required", json::array(1, "path")}};
}

class SkillFileTool : public tools::ReplayableTool {
 public:
  explicit SkillFileTool(std::shared_ptr<const catalog::Skill> skill)
      : ReplayableTool({"read_skill_file", "Read one of the files that come with this skill.",
                        file_input_schema(*skill)}),
        skill_(std::move(skill)) {}

  Async<ToolOutput> run(json::object input, tools::CallContext /*context*/) override {
    const std::string& content = skill_->files.find(string_at(input, "path"))->second;
    if (!is_valid_utf8(content)) {
      co_return tool_failure(Reason::invalid_input,
                             "the file is not text; a script finds it under $SKILL_DIR");
    }
    const auto offset =
        std::min(static_cast<std::size_t>(integer_at(input, "offset").value_or(0)), content.size());
    const std::string_view rest = tail_of(content, content.size() - offset);
    ToolOutput output{.text = std::string(head_of(rest, page_bytes))};
    if (const std::size_t unread = rest.size() - output.text.size(); unread > 0) {
      output.text += fmt::format("\n[{} more bytes: go on at offset {}]", unread, content.size() - unread);
    }
    co_return output;
  }

 private:
  std::shared_ptr<const catalog::Skill> skill_;
};

json::object prompt_input_schema(const catalog::Skill& skill) {
  json::object properties{
      {"input",
       {{"type", "string"}, {"description", "The request, and any context: the skill sees nothing else."}}}};
  json::array required;
  for (const auto& [name, is_required] : parameters_of(skill.prompt)) {
    properties[name] = json::object{{"type", "string"}};
    if (is_required) {
      required.emplace_back(name);
    }
  }
  return {{"type", "object"}, {"properties", std::move(properties)}, {"required", std::move(required)}};
}

class PromptTool : public tools::Tool {
 public:
  PromptTool(std::shared_ptr<const catalog::Skill> skill, ScriptRunner& runner)
      : tools::Tool({catalog::skill_tool_name(skill->name), skill->description, prompt_input_schema(*skill)}),
        skill_(std::move(skill)),
        runner_(runner) {}

  [[nodiscard]] tools::CallReview review(const json::object& input,
                                         const Workspace& /*workspace*/) const override {
    const bool may_act = !skill_->tools.empty() || !skill_->files.empty();
    const bool runs_script = names_script(input);
    return {.replayable = !runs_script, .footprint = {.runs_program = may_act, .writes_more = runs_script}};
  }

  Async<ToolOutput> run(json::object input, tools::CallContext context) override {
    if (names_script(input)) {
      co_return co_await runner_.run_script(skill_, std::move(input), context);
    }
    auto task = fill_template(skill_->prompt, input);
    if (!task) {
      co_return tool_failure(Reason::too_large, task.error().message);
    }
    if (context.delegator == nullptr) {
      co_return tool_failure(Reason::unavailable, "a skill with a prompt cannot run here");
    }
    co_return co_await context.delegator->delegate(
        {.name = definition().name,
         .system_prompt = std::string(embedded_file("prompts/skill.md")),
         .task = std::move(*task),
         .tools = skill_->tools,
         .own_tools = own_tools()},
        context.stop);
  }

 private:
  [[nodiscard]] bool names_script(const json::object& input) const {
    return input.contains("script") && !skill_->scripts().empty() &&
           !parameters_of(skill_->prompt).contains("script");
  }

  [[nodiscard]] tools::ToolList own_tools() const {
    tools::ToolList tools;
    if (!skill_->files.empty()) {
      tools.push_back(std::make_shared<SkillFileTool>(skill_));
    }
    if (!skill_->scripts().empty()) {
      tools.push_back(std::make_shared<ScriptTool>("run_skill_script",
                                                   "Run one of this skill's scripts, which no other tool can "
                                                   "reach. It starts in the workspace, and gets this "
                                                   "call's whole input as JSON on its standard input.",
                                                   skill_, runner_));
    }
    return tools;
  }

  std::shared_ptr<const catalog::Skill> skill_;
  ScriptRunner& runner_;
};

}  // namespace

std::shared_ptr<tools::Tool> make_skill_tool(std::shared_ptr<const catalog::Skill> skill,
                                             ScriptRunner& runner) {
  if (skill->prompt.empty()) {
    return std::make_shared<ScriptTool>(catalog::skill_tool_name(skill->name), skill->description, skill,
                                        runner);
  }
  return std::make_shared<PromptTool>(std::move(skill), runner);
}

}  // namespace engine::skills

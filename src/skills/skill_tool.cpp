#include "skills/skill_tool.hpp"

#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "catalog/prompt_template.hpp"

namespace engine::skills {
namespace {

constexpr std::size_t page_bytes = 50'000;

class ScriptTool : public tools::Tool {
 public:
  ScriptTool(std::string name, std::string description, std::shared_ptr<const catalog::Skill> skill,
             ScriptRunner& runner)
      : tools::Tool({std::move(name), std::move(description), script_input_schema(*skill)},
                    {.requires_permission = skill->prompt.empty() && skill->requires_permission}),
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

ToolOutput page_of(std::string_view text, const json::object& input) {
  const auto offset =
      std::min(static_cast<std::size_t>(integer_at(input, "offset").value_or(0)), text.size());
  const std::string_view rest = tail_of(text, text.size() - offset);
  ToolOutput output{.text = std::string(head_of(rest, page_bytes))};
  if (const std::size_t unread = rest.size() - output.text.size(); unread > 0) {
    output.text += fmt::format("\n[{} more bytes: go on at offset {}]", unread, text.size() - unread);
  }
  return output;
}

ToolOutput read_file_of(const catalog::Skill& skill, std::string_view name, const json::object& input) {
  const auto file = skill.files.find(fs::path(name).lexically_normal().native());
  if (file == skill.files.end()) {
    return tool_failure(Reason::not_found, "the skill has no such file");
  }
  if (!is_valid_utf8(file->second)) {
    return tool_failure(Reason::invalid_input, "the file is not text; a script finds it under $SKILL_DIR");
  }
  return page_of(file->second, input);
}

class SkillFileTool : public tools::ReplayableTool {
 public:
  explicit SkillFileTool(std::shared_ptr<const catalog::Skill> skill)
      : ReplayableTool({"read_skill_file", "Read one of the files that come with this skill.",
                        file_input_schema(*skill)}),
        skill_(std::move(skill)) {}

  Async<ToolOutput> run(json::object input, tools::CallContext /*context*/) override {
    co_return read_file_of(*skill_, string_at(input, "path"), input);
  }

 private:
  std::shared_ptr<const catalog::Skill> skill_;
};

/// The caller of a skill that joins the conversation reaches its files through the skill's own tool.
json::object file_properties(const catalog::Skill& skill) {
  json::object properties;
  if (!skill.files.empty()) {
    properties["skill_file"] = json::object{{"type", "string"}};
  }
  if (!skill.files.empty() || skill.prompt.size() > page_bytes / 2) {
    properties["offset"] = json::object{{"type", "integer"}, {"minimum", 0}};
  }
  if (!skill.scripts().empty()) {
    properties["script"] = json::object{{"type", "string"}};
    properties["arguments"] = json::object{{"type", "array"}, {"items", json::object{{"type", "string"}}}};
  }
  return properties;
}

std::string text_for_caller(const catalog::Skill& skill, std::string_view instructions) {
  std::string text = fmt::format("{}{}\n\n{}", catalog::skill_text_heading, skill.name,
                                 embedded_file("prompts/skill-inline.md"));
  if (!skill.files.empty()) {
    text += fmt::format(fmt::runtime(embedded_file("prompts/skill-files.md")),
                        fmt::arg("files", fmt::to_string(fmt::join(std::views::keys(skill.files), ", "))));
  }
  return fmt::format("{}\n{}", text, instructions);
}

std::string description_of(const catalog::Skill& skill) {
  return skill.joins_conversation ? skill.description + "\nCall it to get instructions to follow."
                                  : skill.description;
}

json::object prompt_input_schema(const catalog::Skill& skill) {
  json::object properties{
      {"input",
       {{"type", "string"}, {"description", "The request, and any context: the skill sees nothing else."}}}};
  if (skill.joins_conversation) {
    properties = file_properties(skill);
  }
  json::array required;
  for (const auto& [name, is_required] : parameters_of(skill)) {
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
      : tools::Tool(
            {catalog::skill_tool_name(skill->name), description_of(*skill), prompt_input_schema(*skill)},
            {.requires_permission = skill->requires_permission}),
        skill_(std::move(skill)),
        runner_(runner) {}

  [[nodiscard]] tools::CallReview review(const json::object& input,
                                         const Workspace& /*workspace*/) const override {
    const bool runs_script = names_script(input);
    const bool may_act =
        skill_->joins_conversation ? runs_script : !skill_->tools.empty() || !skill_->files.empty();
    return {.replayable = !runs_script, .footprint = {.runs_program = may_act, .writes_more = runs_script}};
  }

  Async<ToolOutput> run(json::object input, tools::CallContext context) override {
    if (names_script(input)) {
      co_return co_await runner_.run_script(skill_, std::move(input), context);
    }
    if (skill_->joins_conversation && !string_at(input, "skill_file").empty()) {
      co_return read_file_of(*skill_, string_at(input, "skill_file"), input);
    }
    // Through /rpc there is no conversation to join.
    if (skill_->joins_conversation && !context.task_id.empty()) {
      co_return instructions_for(input);
    }
    auto task = fill_template(*skill_, input);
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
         .permissions = {.deny = skill_->denied},
         .own_tools = own_tools()},
        context.stop);
  }

 private:
  [[nodiscard]] ToolOutput instructions_for(const json::object& input) const {
    json::object values = input;
    values.erase("offset");
    const auto filled = fill_template(*skill_, values);
    return filled ? page_of(text_for_caller(*skill_, *filled), input)
                  : tool_failure(Reason::too_large, filled.error().message);
  }

  [[nodiscard]] bool names_script(const json::object& input) const {
    // Some models fill in every property, with an empty string where they mean none.
    const bool is_given =
        skill_->joins_conversation ? !string_at(input, "script").empty() : input.contains("script");
    return is_given && !skill_->scripts().empty() && !parameters_of(*skill_).contains("script");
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

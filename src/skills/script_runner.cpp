#include "skills/script_runner.hpp"

#include <fstream>

#include <fmt/format.h>

#include "base/ids.hpp"
#include "base/text.hpp"
#include "catalog/catalog_files.hpp"
#include "sandbox/command_report.hpp"

namespace engine::skills {
namespace {

/// A script that was saved on Windows would fail at its first line.
std::string runnable(std::string_view script) {
  return catalog::with_lf_line_ends(std::string(without_bom(script)));
}

Result<> write_copy(const catalog::Skill& skill, const fs::path& folder) try {
  const auto scripts = skill.scripts();
  for (const auto& [name, content] : skill.files) {
    fs::create_directories((folder / name).parent_path());
    std::ofstream file;
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file.open(folder / name, std::ios::binary);
    file << (std::ranges::binary_search(scripts, name) ? runnable(content) : content);
    file.close();
    fs::permissions(folder / name, fs::perms::owner_read | fs::perms::owner_exec);
  }
  return {};
} catch (const std::system_error& failure) {
  return fail(ErrorCode::unavailable,
              fmt::format("cannot copy the skill's files to {}: {}", folder.string(), failure.what()));
}

void remove_folder(const fs::path& folder) {
  std::error_code stays_until_the_next_start;
  fs::remove_all(folder, stays_until_the_next_start);
}

sandbox::Launch launch_of(const catalog::Skill& skill, const std::string& script, const fs::path& copy,
                          const json::array& arguments) {
  sandbox::Launch launch{.environment = {{"SKILL_DIR", copy}}, .read_paths = {copy}};
  if (!without_bom(skill.files.at(script)).starts_with("#!")) {
    launch.arguments.emplace_back(catalog::interpreter_of(script));
  }
  launch.arguments.push_back(copy / script);
  for (const json::value& argument : arguments) {
    launch.arguments.push_back(argument.is_string() ? std::string(argument.get_string()) : dump(argument));
  }
  return launch;
}

}  // namespace

std::string default_script(const catalog::Skill& skill) {
  const auto scripts = skill.scripts();
  const auto is_default = [&](const fs::path& script) {
    return scripts.size() == 1 || script.stem() == "main";
  };
  const auto found = std::ranges::find_if(scripts, is_default);
  return found == scripts.end() ? "" : *found;
}

json::object script_input_schema(const catalog::Skill& skill) {
  json::object schema{{"type", "object"},
                      {"properties",
                       {{"script", {{"type", "string"}, {"enum", json::value_from(skill.scripts())}}},
                        {"arguments",
                         {{"type", "array"},
                          {"items", json::object{{"type", "string"}}},
                          {"description", "Its command line."}}}}},
                      {"additionalProperties", true}};
  if (default_script(skill).empty()) {
    schema["required"] = json::array(1, "script");
  }
  return schema;
}

Async<ToolOutput> ScriptRunner::run_program(sandbox::Launch launch, json::object input,
                                            tools::CallContext context) {
  launch.task_id = context.task_id;
  launch.limits = context.limits;
  launch.writes = context.writes;
  sandbox::Command command{.launch = std::move(launch), .input = dump(input) + "\n"};
  if (context.display != nullptr) {
    command.display = *context.display;
  }
  const auto result = co_await sandbox_.run(std::move(command), context.stop);
  ToolOutput output = sandbox::to_tool_output(result);
  if (!output.error) {
    output.text = result->output.text();
  }
  co_return output;
}

Async<ToolOutput> ScriptRunner::run_script(std::shared_ptr<const catalog::Skill> skill, json::object input,
                                           tools::CallContext context) {
  const auto scripts = skill->scripts();
  const std::string script =
      input.contains("script") ? std::string(string_at(input, "script")) : default_script(*skill);
  if (!std::ranges::binary_search(scripts, script)) {
    co_return tool_failure(Reason::invalid_input,
                           fmt::format("`script` must be one of: {}", fmt::join(scripts, ", ")));
  }
  if (!std::exchange(is_emptied_, true)) {
    remove_folder(folder_);
  }
  const fs::path copy = folder_ / new_id(skill->name);
  ToolOutput output;
  if (const auto written = co_await workers_.run([&] { return write_copy(*skill, copy); })) {
    sandbox::Launch launch = launch_of(*skill, script, copy, array_at(input, "arguments"));
    output = co_await run_program(std::move(launch), std::move(input), context);
  } else {
    output = tool_failure(Reason::unavailable, written.error().message);
  }
  co_await workers_.run([&] { remove_folder(copy); });
  co_return output;
}

}  // namespace engine::skills

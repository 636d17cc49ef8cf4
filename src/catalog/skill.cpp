#include "catalog/skill.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/regex.hpp"
#include "base/text.hpp"
#include "catalog/spelling.hpp"

namespace engine::catalog {
namespace {

constexpr std::size_t max_name = 64;
constexpr std::ptrdiff_t max_description = 1024;
constexpr std::size_t max_file_name = 255;

std::ptrdiff_t count_characters(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

/// No part starts with a dot, so none is `..`.
bool stays_in_folder(std::string_view name) {
  static const RE2 path(R"([^./\\\pC][^/\\\pC]*(/[^./\\\pC][^/\\\pC]*)*)");
  return name.size() <= max_file_name && RE2::FullMatch(for_re2(name), path);
}

void read_scripts(Fields& fields, Skill& skill) {
  const json::object* scripts = fields.object("scripts");
  if (scripts == nullptr) {
    return;
  }
  if (scripts->size() > max_skill_files) {
    fields.reject("scripts", fmt::format("must hold at most {} files", max_skill_files));
    return;
  }
  for (const auto& script : *scripts) {
    const std::string name(script.key());
    const auto is_its_folder = [&](const auto& other) {
      return name.starts_with(std::string(other.key()) + "/");
    };
    if (!stays_in_folder(name) || std::ranges::any_of(*scripts, is_its_folder)) {
      fields.reject("scripts",
                    fmt::format("has the name {}: use a relative path inside the skill's folder, such "
                                "as scripts/run.py, with no part that starts with a dot or is a file",
                                dump(json::value(head_of(name, max_file_name)))));
    } else if (!script.value().is_string()) {
      fields.reject("scripts." + name, "must be the file's text");
    } else {
      skill.files.emplace(name, script.value().get_string());
    }
  }
}

Skill read_skill_header(Fields& fields) {
  Skill skill{.name = fields.required_string("name"),
              .description = std::string(trim(fields.required_string("description"))),
              .category = fields.string("category").value_or("general"),
              .capabilities = fields.strings("capabilities").value_or(std::vector<std::string>())};
  if (!is_skill_name(skill.name)) {
    fields.reject("name", "must be up to 64 lower-case letters and digits, with single hyphens between them");
  }
  if (skill.description.empty() || count_characters(skill.description) > max_description) {
    fields.reject("description", fmt::format("must be 1 to {} characters", max_description));
  }
  return skill;
}

}  // namespace

std::string_view interpreter_of(std::string_view name) {
  constexpr auto interpreters = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{".py", "python3"}, {".sh", "bash"}, {".js", "node"}, {".mjs", "node"}, {".cjs", "node"}});
  for (const auto& [extension, program] : interpreters) {
    if (ascii_lower(name).ends_with(extension)) {
      return program;
    }
  }
  return {};
}

std::vector<std::string> Skill::scripts() const {
  std::vector<std::string> names;
  for (const auto& [file, content] : files) {
    if (without_bom(content).starts_with("#!") || !interpreter_of(file).empty()) {
      names.push_back(file);
    }
  }
  return names;
}

bool is_skill_name(std::string_view name) {
  static const RE2 valid_name("[a-z0-9]+(-[a-z0-9]+)*");
  return name.size() <= max_name && RE2::FullMatch(for_re2(name), valid_name);
}

Result<Skill> parse_skill(const json::value& document) {
  Fields fields(document);
  reject_misspellings(fields, document,
                      {"name", "description", "category", "prompt", "capabilities", "scripts", "tools"});
  Skill skill = read_skill_header(fields);
  skill.prompt = fields.string("prompt").value_or("");
  skill.tools = fields.strings("tools").value_or(std::vector<std::string>());
  read_scripts(fields, skill);
  if (trim(skill.prompt).empty()) {
    skill.prompt.clear();
    if (skill.files.empty()) {
      fields.reject("prompt", "is required without `scripts`", ErrorCode::invalid_request);
    } else if (skill.scripts().empty()) {
      fields.reject("scripts",
                    "has nothing to run: end a name in .py, .sh or .js, or start the text with #!");
    }
  }
  return fields.result(std::move(skill));
}

json::object to_json(const Skill& skill) {
  json::object scripts;
  for (const auto& [name, content] : skill.files) {
    if (is_valid_utf8(content)) {
      scripts[name] = content;
    }
  }
  return {{"name", skill.name},
          {"description", skill.description},
          {"category", skill.category},
          {"prompt", skill.prompt},
          {"scripts", std::move(scripts)},
          {"capabilities", json::value_from(skill.capabilities)},
          {"tools", json::value_from(skill.tools)}};
}

}  // namespace engine::catalog

#include "catalog/skill_file.hpp"

#include <fmt/format.h>

#include "base/regex.hpp"
#include "base/text.hpp"
#include "catalog/front_matter.hpp"
#include "catalog/prompt_template.hpp"
#include "catalog/published_tool_names.hpp"
#include "catalog/spelling.hpp"
#include "security/unicode.hpp"

namespace engine::catalog {
namespace {

constexpr std::uintmax_t max_folder_bytes = 16U << 20U;
constexpr std::size_t max_borrowed_description_bytes = 300;

using Words = std::vector<std::string>;

/// Turns `Release Notes` into `release-notes`.
std::string as_skill_name(std::string_view given) {
  // Compiling the pattern below takes a millisecond, which the stock skills must not add to each start.
  if (is_skill_name(given)) {
    return std::string(given);
  }
  static const RE2 separators(R"([^\pL\pN]+)");
  std::string words = security::normalise_for_search(given);
  RE2::GlobalReplace(&words, separators, " ");
  std::string name(trim(words));
  std::ranges::replace(name, ' ', '-');
  return name;
}

/// The first line of prose stands in for a missing description.
std::string first_prose_of(std::string_view body) {
  for (const std::string_view line : split(body, '\n')) {
    if (!trim(line).empty() && !line.starts_with('#')) {
      return std::string(head_of(trim(line), max_borrowed_description_bytes));
    }
  }
  return "";
}

/// The specification keeps a client's own fields under `metadata`.
void lift_metadata(json::object& header) {
  const json::object metadata = object_at(header, "metadata");
  for (const char* name : {"category", "capabilities", "context", "parameters"}) {
    if (metadata.contains(name)) {
      header.emplace(name, metadata.at(name));
    }
  }
}

/// A field may list words, list objects that have a `name`, or map names to their descriptions.
Words names_in(json::object header, std::string_view field) {
  split_into_words(header, field);
  Words names;
  for (const auto& member : object_at(header, field)) {
    names.emplace_back(member.key());
  }
  for (const json::value& item : array_at(header, field)) {
    const json::object& described = object_or_empty(item);
    if (item.is_string()) {
      names.emplace_back(item.get_string());
    } else if (!described.empty()) {
      names.emplace_back(described.contains("name") ? string_at(described, "name")
                                                    : std::string_view(described.begin()->key()));
    }
  }
  return names;
}

bool joins_conversation(const Skill& skill, const json::object& header, Words& warnings) {
  const std::string context = ascii_lower(trim(string_at(header, "context")));
  if (context == "inline" && header.contains("allowed-tools")) {
    warnings.emplace_back("`allowed-tools` has no effect with `context: inline`");
  }
  if (!skill.denied.empty()) {
    // Rules can bind a sub-agent, but not the part of a conversation that follows a text.
    if (context == "inline") {
      warnings.emplace_back("`context: inline` has no effect with `disallowed-tools`");
    }
    return false;
  }
  if (context == "inline" || context == "fork") {
    return context == "inline";
  }
  if (header.contains("context")) {
    warnings.emplace_back("`context` has no effect, since it is neither `inline` nor `fork`");
  }
  Skill undeclared = skill;
  undeclared.declared_parameters = Words();
  const auto is_required = [](const auto& parameter) { return parameter.second; };
  return !header.contains("allowed-tools") && std::ranges::none_of(parameters_of(undeclared), is_required);
}

Result<> read_files(const CatalogFiles& files, const std::string& skill_file, Skill& skill) {
  const fs::path folder = fs::path(skill_file).parent_path();
  const auto home = files.location_of(skill_file);
  std::uintmax_t bytes = 0;
  for (const std::string& path : files.paths_below(folder)) {
    if (path == skill_file) {
      continue;
    }
    if (home && !is_within(files.location_of(path).value(), home->parent_path())) {
      return fail(ErrorCode::validation_failed,
                  fmt::format("{} is a link that leaves the skill's folder", path));
    }
    bytes += files.size_of(path);
    if (bytes > max_folder_bytes || skill.files.size() == max_skill_files) {
      return fail(ErrorCode::too_large, fmt::format("a skill's folder may hold at most {} files and {} MiB",
                                                    max_skill_files, max_folder_bytes >> 20U));
    }
    auto content = TRY(files.read_bytes(path));
    skill.files.emplace(fs::path(path).lexically_relative(folder), std::move(content));
  }
  return {};
}

}  // namespace

Result<Skill> parse_skill_file(const fs::path& path, std::string text, Words& warnings) {
  MarkdownFile file =
      TRY(parse_markdown_file(std::move(text), {"name", "description", "allowed-tools", "disallowed-tools",
                                                "category", "capabilities", "metadata", "context",
                                                "parameters", "arguments", "disable-model-invocation"}));
  json::object& header = file.header.get_object();
  lift_metadata(header);
  split_into_words(header, "allowed-tools");
  split_into_words(header, "disallowed-tools");
  Fields fields(file.header);
  reject_misspellings(fields, file.header, {"allowed-tools", "disallowed-tools", "disable-model-invocation"});

  const std::string_view category = string_at(header, "category");
  Skill skill{
      .name = as_skill_name(fields.string("name").value_or("")),
      .description = std::string(trim(fields.string("description").value_or(""))),
      .category = std::string(category.empty() ? "general" : category),
      .prompt = std::move(file.body),
      .capabilities = names_in(header, "capabilities"),
      .denied = fields.strings("disallowed-tools").value_or(Words()),
      .requires_permission = is_set(header, "disable-model-invocation"),
      .declared_parameters = names_in(header, header.contains("parameters") ? "parameters" : "arguments")};
  if (!is_skill_name(skill.name)) {
    skill.name = as_skill_name(path.parent_path().filename().native());
  }
  if (!is_skill_name(skill.name)) {
    fields.reject("name", "must be up to 64 letters from A to Z, digits and hyphens");
  }
  if (skill.description.empty()) {
    skill.description = first_prose_of(skill.prompt);
  }
  if (skill.description.empty()) {
    fields.reject("description", "is required");
  }
  for (const std::string& tool : fields.strings("allowed-tools").value_or(Words{"*"})) {
    skill.tools.push_back(own_tool_name(trim(std::string_view(tool).substr(0, tool.find('(')))));
  }
  for (const auto& field : header) {
    if (folded(field.key()) == "hooks") {
      warnings.push_back(fmt::format("`{}` has no effect", std::string_view(field.key())));
    }
  }
  skill.joins_conversation = !skill.prompt.empty() && joins_conversation(skill, header, warnings);
  return fields.result(std::move(skill));
}

Result<Skill> read_skill_folder(const CatalogFiles& files, const std::string& path, Words& warnings) {
  std::string text = TRY(files.read_text(path));
  Skill skill = TRY(parse_skill_file(path, std::move(text), warnings));
  TRY(read_files(files, path, skill));
  if (skill.prompt.empty() && skill.scripts().empty()) {
    return fail(ErrorCode::validation_failed,
                "it needs instructions after the front matter, or a script beside it");
  }
  return skill;
}

}  // namespace engine::catalog

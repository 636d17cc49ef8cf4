#include "catalog/skill_file.hpp"

#include <array>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include "base/regex.hpp"
#include "base/text.hpp"
#include "catalog/spelling.hpp"

namespace engine::catalog {
namespace {

constexpr std::size_t max_front_matter_bytes = 16U << 10U;
constexpr std::uintmax_t max_folder_bytes = 16U << 20U;

json::value scalar_of(const YAML::Node& node) {
  if (node.IsScalar()) {
    return json::value(node.Scalar());
  }
  return node.IsNull() ? json::value() : json::object();
}

/// Every scalar is text. Nothing is followed deeper than a list, so aliases cannot multiply.
json::value shallow_copy(const YAML::Node& node) {
  if (!node.IsSequence()) {
    return scalar_of(node);
  }
  json::array items;
  for (const auto& item : node) {
    items.push_back(scalar_of(item));
  }
  return items;
}

Result<json::value> parse_front_matter(const std::string& text) try {
  const YAML::Node root = YAML::Load(text);
  if (!root.IsMap()) {
    return fail(ErrorCode::validation_failed, "the front matter must be lines such as `name: my-skill`");
  }
  json::object members;
  for (const auto& member : root) {
    if (const std::string name = member.first.Scalar();
        !members.emplace(name, shallow_copy(member.second)).second) {
      return fail(ErrorCode::validation_failed, fmt::format("`{}` is given twice", name), {{"field", name}});
    }
  }
  // The specification keeps a client's own fields under `metadata`.
  if (const YAML::Node metadata = root["metadata"]; metadata && metadata.IsMap()) {
    for (const char* name : {"category", "capabilities"}) {
      if (metadata[name]) {
        members.emplace(name, shallow_copy(metadata[name]));
      }
    }
  }
  return members;
} catch (const YAML::Exception& problem) {
  return fail(ErrorCode::validation_failed,
              fmt::format("line {} is not YAML ({}); indent with spaces, and quote a value that holds `: `",
                          problem.mark.line + 1, problem.msg));
}

/// Turns a member such as `Bash(git add:*), Read` into the list of its words, without what is in brackets.
void split_into_words(json::object& members, std::string_view name) {
  static const RE2 next_word(R"(([^\s,(]+)(?:\([^)]*\))?)");
  auto* member = members.if_contains(name);
  if (member == nullptr || member->is_object()) {
    return;
  }
  json::array words;
  for (const json::value& item : member->is_array() ? member->get_array() : json::array(1, *member)) {
    re2::StringPiece rest = item.is_string() ? item.get_string().c_str() : "";
    for (std::string word; RE2::FindAndConsume(&rest, next_word, &word);) {
      words.emplace_back(word);
    }
  }
  *member = std::move(words);
}

/// Published skills name their tools as the specification's examples do.
std::string own_tool_name(const std::string& given) {
  constexpr auto names =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"Bash", "bash"},
                                                                    {"Read", "read_file"},
                                                                    {"Write", "write_file"},
                                                                    {"Edit", "edit_file"},
                                                                    {"Grep", "grep"},
                                                                    {"Glob", "find"},
                                                                    {"WebFetch", "web_fetch"},
                                                                    {"WebSearch", "web_search"}});
  const auto* found = std::ranges::find(names, given, [](const auto& pair) { return pair.first; });
  return found == names.end() ? given : std::string(found->second);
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

/// The text has LF line ends. The skill has no files yet.
Result<Skill> parse_skill_file(std::string_view text) {
  // The first group keeps the opening line, so that YAML's line numbers are the file's.
  static const RE2 layout(R"((?ms)(\s*^---[ \t]*\n.*?)^---[ \t]*$)");
  re2::StringPiece body = for_re2(text);
  std::string front_matter;
  if (!RE2::Consume(&body, layout, &front_matter) || front_matter.size() > max_front_matter_bytes) {
    return fail(ErrorCode::validation_failed,
                "it must start with front matter: up to 16 KiB of YAML between two lines of ---");
  }
  // Text that is copied from a web page has no-break spaces, which YAML takes for letters.
  boost::replace_all(front_matter, "\u00A0", " ");
  auto header = TRY(parse_front_matter(front_matter));
  split_into_words(header.as_object(), "allowed-tools");
  split_into_words(header.as_object(), "capabilities");

  Fields fields(header);
  reject_misspellings(fields, header,
                      {"name", "description", "allowed-tools", "category", "capabilities", "metadata"});
  Skill skill = read_skill_header(fields);
  skill.prompt = trim({body.data(), body.size()});
  for (const std::string& tool : fields.strings("allowed-tools").value_or(std::vector<std::string>{"*"})) {
    skill.tools.push_back(own_tool_name(tool));
  }
  return fields.result(std::move(skill));
}

}  // namespace

Result<Skill> read_skill_folder(const CatalogFiles& files, const std::string& path) {
  const std::string text = TRY(files.read_text(path));
  Skill skill = TRY(parse_skill_file(text));
  TRY(read_files(files, path, skill));
  if (skill.prompt.empty() && skill.scripts().empty()) {
    return fail(ErrorCode::validation_failed,
                "it needs instructions after the front matter, or a script beside it");
  }
  return skill;
}

}  // namespace engine::catalog

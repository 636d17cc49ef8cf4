#include "catalog/front_matter.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include "base/regex.hpp"
#include "base/text.hpp"
#include "catalog/spelling.hpp"
#include "security/unicode.hpp"

namespace engine::catalog {
namespace {

constexpr std::size_t max_front_matter_bytes = 16U << 10U;
/// Aliases can multiply a small text, or make it endless.
constexpr int max_values = 1000;

using Names = std::initializer_list<std::string_view>;

struct Field {
  std::string name;
  std::size_t line = 0;
  /// All that follows the colon, up to the next field.
  std::string text;
};

std::unexpected<Error> flawed_line(std::size_t line, std::string_view problem) {
  return fail(ErrorCode::validation_failed, fmt::format("line {} {}", line, problem));
}

std::optional<std::string_view> known_name(std::string_view given, Names known) {
  const auto* found = std::ranges::find(known, folded(given), folded);
  return found == known.end() ? std::nullopt : std::optional(*found);
}

/// Fields are separated before YAML sees them, so that a stray quote in one cannot swallow the next.
Result<std::vector<Field>> fields_in(std::string_view front_matter) {
  // The ranges stand for the letters of other scripts, since `\pL` takes a millisecond to compile.
  static const RE2 field_start(R"(( *)["']?([\w\x{C0}-\x{1FFF}\x{3040}-\x{D7FF}])"
                               R"([\w\x{C0}-\x{1FFF}\x{3040}-\x{D7FF}. -]*?)["']?\s*:(.*))");
  // Descriptions of agents often hold sample conversations, without indentation.
  static const RE2 prose(R"(Context|[Uu]ser|[Aa]ssistant|https?|Examples?|.* .*)");
  std::vector<Field> fields;
  std::optional<std::size_t> margin;
  std::size_t number = 0;
  for (const std::string_view line : split(front_matter, '\n')) {
    Field field{.line = ++number};
    std::string indent;
    const bool starts_field = RE2::FullMatch(for_re2(line), field_start, &indent, &field.name, &field.text) &&
                              indent.size() <= margin.value_or(indent.size());
    const bool in_description = !fields.empty() && folded(fields.back().name) == "description";
    const bool is_prose =
        in_description && RE2::FullMatch(field.name, prose) && !folded(field.name).ends_with("tools");
    if (starts_field && !is_prose) {
      margin = indent.size();
      fields.push_back(std::move(field));
    } else if (!fields.empty()) {
      fields.back().text += fmt::format("\n{}", line);
    } else if (const std::string_view text = trim(line); !text.empty() && text != "---" && text[0] != '#') {
      return flawed_line(number, "must be a field, such as `name: proofreader`");
    }
  }
  return fields;
}

json::value copy_of(const YAML::Node& node, int& values_left, int depth = 0) {
  constexpr int max_depth = 4;
  if (--values_left < 0) {
    throw YAML::Exception(node.Mark(), "it has too many values");
  }
  if (node.IsScalar() || node.IsNull() || depth == max_depth) {
    return node.IsScalar() ? json::value(node.Scalar()) : json::value();
  }
  json::value copy = node.IsSequence() ? json::value(json::array()) : json::value(json::object());
  for (const auto& item : node) {
    if (node.IsSequence()) {
      copy.get_array().push_back(copy_of(item, values_left, depth + 1));
    } else {
      copy.get_object()[item.first.Scalar()] = copy_of(item.second, values_left, depth + 1);
    }
  }
  return copy;
}

Result<json::value> parse_yaml(const Field& field) try {
  const YAML::Node root = YAML::Load("field: " + field.text + "\n");
  if (root.size() != 1) {
    return flawed_line(field.line, "is followed by lines that are not indented");
  }
  int values_left = max_values;
  return copy_of(root["field"], values_left);
} catch (const YAML::Exception& problem) {
  return flawed_line(
      field.line + static_cast<std::size_t>(std::max(0, problem.mark.line)),
      fmt::format("is not YAML ({}); indent with spaces, and quote a value that holds `: `", problem.msg));
}

/// A value that starts beside its name and is not YAML, such as `Use when: asked`, is read as plain text.
Result<json::value> value_of(const Field& field, Names known) {
  auto parsed = parse_yaml(field);
  if (parsed) {
    return parsed;
  }
  const std::vector<std::string_view> lines = split(field.text, '\n');
  if (trim(lines.front()).empty() && folded(field.name) != "description") {
    return parsed;
  }
  for (std::size_t index = 1; index < lines.size(); ++index) {
    const std::string_view label = trim(lines[index].substr(0, lines[index].find(':')));
    if (lines[index].contains(':') && label != "Context" && known_name(label, known)) {
      return flawed_line(field.line + index, "must not be indented, if it starts a field");
    }
  }
  return json::value(trim(field.text));
}

Result<json::object> parse_header(std::string front_matter, Names known) {
  // Text that is copied from a web page has no-break spaces, which YAML takes for letters.
  boost::replace_all(front_matter, "\u00A0", " ");
  json::object header;
  for (const Field& field : TRY(fields_in(security::strip_invisible(front_matter)))) {
    const auto name = known_name(field.name, known);
    auto value = value_of(field, known);
    if (name && header.contains(*name)) {
      return flawed_line(field.line, fmt::format("gives `{}` a second time", *name));
    }
    if (name) {
      header[*name] = TRY(std::move(value));
    } else if (value || trim(split(field.text, '\n').front()).empty()) {
      header[field.name] = trim(field.text);
    } else {
      return std::unexpected(value.error());
    }
  }
  return header;
}

}  // namespace

Result<MarkdownFile> parse_markdown_file(std::string text, Names known) {
  static const RE2 colour_code(R"(\x1B\[[0-9;:]*[mK])");
  // The first group keeps the opening line, so that line numbers are the file's.
  static const RE2 layout(R"((?ms)(\s*^---[ \t\x{A0}]*\n.*?)^---[ \t\x{A0}]*$)");
  RE2::GlobalReplace(&text, colour_code, "");
  re2::StringPiece body = for_re2(text);
  std::string front_matter;
  if (!RE2::Consume(&body, layout, &front_matter) || front_matter.size() > max_front_matter_bytes) {
    return fail(ErrorCode::validation_failed,
                "it must start with front matter: up to 16 KiB of YAML between two lines of ---");
  }
  json::object header = TRY(parse_header(std::move(front_matter), known));
  return MarkdownFile{std::move(header), std::string(trim({body.data(), body.size()}))};
}

void split_into_words(json::object& header, std::string_view name) {
  static const RE2 next_word(R"re(([^\s,;()\[\]"']+(?:\s*\((?:[^()]|\([^()]*\))*\)?)?))re");
  auto* member = header.if_contains(name);
  if (member == nullptr || member->is_object()) {
    return;
  }
  json::array words;
  for (const json::value& item : member->is_array() ? member->get_array() : json::array(1, *member)) {
    // Anything but text is kept, for the field's reader to refuse.
    if (item.is_structured()) {
      words.push_back(item);
    }
    re2::StringPiece rest = item.is_string() ? item.get_string().c_str() : "";
    for (std::string word; RE2::FindAndConsume(&rest, next_word, &word);) {
      words.emplace_back(word);
    }
  }
  *member = std::move(words);
}

void make_flag(json::object& object, std::string_view name) {
  if (bool flag = false;
      YAML::convert<bool>::decode(YAML::Node(ascii_lower(trim(string_at(object, name)))), flag)) {
    object[name] = flag;
  }
}

bool is_set(const json::object& header, std::string_view name) {
  return YAML::Node(ascii_lower(trim(string_at(header, name)))).as<bool>(false);
}

}  // namespace engine::catalog

#include "app/settings/dot_env.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

#include "base/text.hpp"

namespace engine::app {
namespace {

bool is_name(std::string_view name) {
  const auto is_name_character = [](unsigned char character) {
    return std::isalnum(character) != 0 || character == '_' || character == '.' || character == '-';
  };
  return !name.empty() && std::ranges::all_of(name, is_name_character);
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  return line;
}

/// A quoted value may span lines. Between double quotes, a backslash keeps a quote or a backslash from
/// counting.
std::optional<std::string> take_quoted(std::string_view& text) {
  const char quote = text.front();
  std::string value;
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at] == quote) {
      text.remove_prefix(at + 1);
      const std::string_view rest = trim(take_line(text));
      return rest.empty() || rest.starts_with('#') ? std::optional(value) : std::nullopt;
    }
    const std::string_view pair = text.substr(at, 2);
    if (pair == "\r\n" || (quote == '"' && (pair == "\\\"" || pair == "\\\\"))) {
      ++at;
    }
    value += text[at];
  }
  return std::nullopt;
}

std::optional<std::string> take_value(std::string_view& text) {
  const std::string_view unindented = text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
  if (unindented.starts_with('"') || unindented.starts_with('\'')) {
    text = unindented;
    return take_quoted(text);
  }
  const std::string_view line = take_line(text);
  return std::string(trim(line.substr(0, std::min(line.find(" #"), line.find("\t#")))));
}

/// A web page or a word processor puts these in, and they would silently become part of a key or a path.
bool has_typographic_edge(std::string_view value) {
  constexpr std::array<std::string_view, 3> starts{"\u201C", "\u2018", "\u00A0"};
  return value.ends_with("\u00A0") ||
         std::ranges::any_of(starts, [&](std::string_view start) { return value.starts_with(start); });
}

}  // namespace

Result<Variables> parse_dot_env(std::string_view text) {
  Variables variables;
  for (std::string_view rest = text; !trim(rest).empty();) {
    rest.remove_prefix(rest.find_first_not_of(" \t\r\n\f\v"));
    const auto refuse = [before = text.substr(0, text.size() - rest.size())](std::string_view problem) {
      return fail(ErrorCode::validation_failed,
                  fmt::format("line {} {}", std::ranges::count(before, '\n') + 1, problem));
    };
    if (rest.starts_with('#')) {
      take_line(rest);
      continue;
    }
    if (rest.starts_with("export ") || rest.starts_with("export\t")) {
      rest.remove_prefix(std::string_view("export ").size());
    }
    const auto equals = rest.find_first_of("=\r\n");
    const std::string_view name = trim(rest.substr(0, equals));
    if (equals == std::string_view::npos || rest[equals] != '=' || !is_name(name)) {
      return refuse("is not of the form NAME=value");
    }
    rest.remove_prefix(equals + 1);
    const auto value = take_value(rest);
    if (!value) {
      return refuse("has a quote that is not closed, or text after the closing quote");
    }
    if (has_typographic_edge(*value)) {
      return refuse("has a curly quote or a no-break space around its value: type it again");
    }
    variables[boost::to_upper_copy(std::string(name))] = *value;
  }
  return variables;
}

}  // namespace engine::app

#include "base/schema/pattern.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "base/regex.hpp"

namespace engine::schema {
namespace {

using Spelling = std::pair<std::string_view, std::string_view>;

constexpr auto category_names = std::to_array<Spelling>({{"Letter", "L"},
                                                         {"Lowercase_Letter", "Ll"},
                                                         {"Uppercase_Letter", "Lu"},
                                                         {"Mark", "M"},
                                                         {"Number", "N"},
                                                         {"Decimal_Number", "Nd"},
                                                         {"Punctuation", "P"},
                                                         {"Symbol", "S"},
                                                         {"Separator", "Z"}});

std::string_view property_name(std::string_view name) {
  name.remove_prefix(name.find('=') + 1);
  const auto* known = std::ranges::find(category_names, name, &Spelling::first);
  return known != category_names.end() ? known->second : name;
}

bool is_surrogate(std::string_view digits) {
  return (digits[0] == 'd' || digits[0] == 'D') && digits[1] >= '8';
}

/// Appends RE2's spelling of the escape that `text` starts with, and returns its size in `text`.
std::size_t translate_escape(std::string_view text, bool in_class, std::string& out) {
  constexpr std::size_t max_escape_size = 48;
  constexpr std::size_t unit_size = 6;
  const std::size_t close = text.substr(0, max_escape_size).find('}');
  if (text.size() > 3 && text[2] == '{' && close != std::string::npos &&
      std::string_view("upP").contains(text[1])) {
    out +=
        fmt::format("\\{}{{{}}}", text[1] == 'u' ? 'x' : text[1], property_name(text.substr(3, close - 3)));
    return close + 1;
  }
  if (text.starts_with("\\u") && text.size() >= unit_size && !is_surrogate(text.substr(2))) {
    out += fmt::format("\\x{{{}}}", text.substr(2, 4));
    return unit_size;
  }
  if (text.starts_with("\\s")) {
    out += in_class ? R"(\p{Z}\v\x{FEFF}\s)" : R"([\p{Z}\v\x{FEFF}\s])";
  } else {
    out += text.substr(0, 2);
  }
  return std::min<std::size_t>(2, text.size());
}

std::string in_re2_syntax(std::string_view text) {
  std::string out;
  bool in_class = false;
  while (!text.empty()) {
    std::size_t size = 1;
    if (text.front() == '\\') {
      size = translate_escape(text, in_class, out);
    } else if (!in_class && text.starts_with("[^]")) {
      out += "(?s:.)";
      size = 3;
    } else if (!in_class && text.starts_with("(?<") && !text.starts_with("(?<=") &&
               !text.starts_with("(?<!")) {
      out += "(?P<";
      size = 3;
    } else {
      in_class = text.front() == '[' || (in_class && text.front() != ']');
      out += text.front();
    }
    text.remove_prefix(size);
  }
  return out;
}

}  // namespace

Result<Pattern> Pattern::compile(std::string_view source) {
  RE2::Options options;
  options.set_log_errors(false);
  options.set_max_mem(1 << 20);
  auto regex = std::make_shared<const RE2>(in_re2_syntax(source), options);
  switch (regex->error_code()) {
    case RE2::NoError:
      return Pattern{.source = source, .regex = std::move(regex)};
    case RE2::ErrorMissingBracket:
    case RE2::ErrorMissingParen:
    case RE2::ErrorUnexpectedParen:
    case RE2::ErrorTrailingBackslash:
    case RE2::ErrorRepeatArgument:
      return fail(ErrorCode::validation_failed, regex->error());
    default:
      return Pattern{.source = source};
  }
}

bool Pattern::occurs_in(std::string_view text) const {
  return RE2::PartialMatch(for_re2(text), *regex);
}

}  // namespace engine::schema

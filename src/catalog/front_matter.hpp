#pragma once

// Skills and agents are Markdown files that start with YAML. Much of that YAML is not valid, since the
// programs that people write it for are lenient too.

#include <initializer_list>
#include <string>
#include <vector>

#include "base/json.hpp"

namespace engine::catalog {

struct MarkdownFile {
  /// An object, in which every scalar is text.
  json::value header;
  std::string body;
};

/// The text has LF line ends. A field that differs from one of `known` only in letter case or separators gets
/// that name. Any other field is kept as the text that was written. An error names the field or the line.
Result<MarkdownFile> parse_markdown_file(std::string text, std::initializer_list<std::string_view> known);

/// Turns a field such as `Bash(git add:*), Read` into the list of its words. Brackets stay with their word.
void split_into_words(json::object& header, std::string_view name);

/// Turns a member that spells true or false as YAML may into a JSON boolean. Anything else stays as it is.
void make_flag(json::object& object, std::string_view name);

/// Whether a field says `true`, as YAML may spell it.
bool is_set(const json::object& header, std::string_view name);

}  // namespace engine::catalog

#include "file_search/passages.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/regex.hpp"
#include "base/text.hpp"

namespace engine::file_search {
namespace {

constexpr std::size_t min_bytes = 400;

/// A passage ends at a blank line, or else with a line, or else with a word.
std::string_view first_passage(std::string_view text) {
  const std::string_view most = head_of(text, max_passage_bytes);
  if (const std::size_t blank = std::min(most.find("\n\n", min_bytes), most.find("\n\r\n", min_bytes));
      blank != std::string_view::npos) {
    return most.substr(0, blank + 1);
  }
  if (most.size() == text.size()) {
    return most;
  }
  for (const std::string_view ends : {"\n", " \t", ",;"}) {
    if (const std::size_t end = most.find_last_of(ends); end != std::string_view::npos) {
      return most.substr(0, end + 1);
    }
  }
  return most;
}

/// A piece from the middle of a key would not be recognised as one, and so not be masked.
std::string without_private_keys(std::string_view text) {
  static const RE2 key(
      R"((?s)(.*?-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----)([\w\s+/=:,\\-]*?)(-----END ))");
  re2::StringPiece rest = for_re2(text);
  std::string kept;
  std::string before;
  std::string body;
  std::string end;
  while (RE2::Consume(&rest, key, &before, &body, &end)) {
    // Later lines keep their numbers.
    std::erase_if(body, [](char byte) { return byte != '\n'; });
    kept.append(before).append(body).append(end);
  }
  return kept.append(rest.data(), rest.size());
}

bool is_upper(char byte) {
  return byte >= 'A' && byte <= 'Z';
}

bool is_lower(char byte) {
  return byte >= 'a' && byte <= 'z';
}

/// `HTTPServer` and `httpServer` both have a part that starts at the S.
bool starts_part(std::string_view name, std::size_t at) {
  const bool has_lower_next = at + 1 < name.size() && is_lower(name[at + 1]);
  return at > 0 && is_upper(name[at]) && (is_lower(name[at - 1]) || has_lower_next);
}

void append_parts(std::string& text, std::string_view name) {
  std::size_t start = 0;
  for (std::size_t at = 1; at <= name.size(); ++at) {
    if (at == name.size() ? start > 0 : starts_part(name, at)) {
      text += ' ';
      text += name.substr(start, at - start);
      start = at;
    }
  }
}

}  // namespace

std::vector<Passage> passages_of(std::string_view text) {
  std::string without_keys;
  if (text.contains("PRIVATE KEY")) {
    without_keys = without_private_keys(text);
    text = without_keys;
  }
  std::vector<Passage> passages;
  std::ptrdiff_t line = 1;
  const auto pass = [&](std::size_t bytes) {
    line += std::ranges::count(text.substr(0, bytes), '\n');
    text.remove_prefix(bytes);
  };
  while (!text.empty()) {
    // Blank lines are skipped, and indentation is kept.
    const std::string_view start = text.substr(0, max_passage_bytes);
    pass(start.substr(0, start.find_first_not_of(" \t\r\n")).rfind('\n') + 1);
    const std::string_view piece = first_passage(text);
    if (const std::string_view kept = piece.substr(0, piece.find_last_not_of(" \t\r\n") + 1); !kept.empty()) {
      const std::ptrdiff_t last = line + std::ranges::count(kept, '\n');
      passages.push_back(
          {last == line ? fmt::format("line {}", line) : fmt::format("lines {}-{}", line, last),
           std::string(kept)});
    }
    pass(piece.size());
  }
  return passages;
}

std::string with_name_parts(std::string_view text) {
  std::string extended(text);
  std::size_t start = 0;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    if (at == text.size() || !(is_upper(text[at]) || is_lower(text[at]))) {
      append_parts(extended, text.substr(start, at - start));
      start = at + 1;
    }
  }
  return extended;
}

}  // namespace engine::file_search

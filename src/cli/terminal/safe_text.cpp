#include "cli/terminal/safe_text.hpp"

#include <algorithm>
#include <utility>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "base/text.hpp"
#include "security/code_points.hpp"
#include "security/unicode.hpp"

namespace engine::cli::terminal {
namespace {

std::string escaped(std::string text) {
  boost::replace_all(text, "\r\n", "\n");
  return security::escape_invisible(text);
}

/// The size of the start of `text` that reads the same whatever follows.
std::size_t settled_size(std::string_view text) {
  constexpr std::size_t max_sequence = 64;
  std::size_t settled = 0;
  bool after_visible = false;
  for (std::size_t at = 0; at < text.size();) {
    const security::CodePoint point = security::first_code_point(text.substr(at));
    const bool visible = !security::is_invisible(point.value);
    if (point.value < 0x80 && point.value != '\r') {
      settled = at + 1;
    } else if (visible && after_visible) {
      settled = at;
    }
    after_visible = visible;
    at += point.size;
  }
  return text.size() - settled > max_sequence ? text.size() : settled;
}

}  // namespace

std::string in_full(std::string_view text, std::string_view indent) {
  return boost::replace_all_copy(escaped(std::string(text)), "\n", fmt::format("\n{}", indent));
}

std::string in_brief(std::string_view text) {
  constexpr std::size_t width = 100;
  text = trim(text);
  const std::string_view line = trim(text.substr(0, text.find('\n')));
  std::string brief = security::escape_invisible(head_of(line, width)) + (line.size() > width ? "..." : "");
  if (const auto more = std::ranges::count(text, '\n'); more > 0) {
    brief += fmt::format(" (+{} {})", more, more == 1 ? "line" : "lines");
  }
  return brief;
}

std::string SafeStream::push(std::string_view piece) {
  if (destination_ != Destination::terminal) {
    return destination_ == Destination::file ? std::string(piece) : security::escape_controls(piece);
  }
  held_ += piece;
  const std::size_t settled = settled_size(held_);
  std::string text = escaped(held_.substr(0, settled));
  held_.erase(0, settled);
  return text;
}

std::string SafeStream::finish() {
  return escaped(std::exchange(held_, {}));
}

}  // namespace engine::cli::terminal

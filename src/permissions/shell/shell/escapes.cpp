#include "permissions/shell/shell/escapes.hpp"

#include <charconv>

#include "permissions/shell/shell/lifting.hpp"
#include "permissions/shell/word.hpp"

namespace engine::permissions::shell {
namespace {

/// Removes up to `length` digits from `text`. Only ASCII matters to the rules, so any other value is unknown.
char take_code(std::string_view& text, std::size_t length, int base) {
  const std::string_view digits = text.substr(0, length);
  unsigned code = 0;
  const char* end = std::from_chars(digits.begin(), digits.end(), code, base).ptr;
  text.remove_prefix(static_cast<std::size_t>(end - digits.begin()));
  const char byte = static_cast<char>(code);
  return code > 0x7F || is_reserved_byte(byte) ? any_text : byte;
}

char take_escape(std::string_view& text) {
  constexpr std::string_view letters = "abeEfnrtv";
  constexpr std::string_view values = "\a\b\x1b\x1b\f\n\r\t\v";
  const char letter = text.front();
  if (letter >= '0' && letter <= '7') {
    return take_code(text, 3, 8);
  }
  text.remove_prefix(1);
  switch (letter) {
    case 'x':
      return take_code(text, 2, 16);
    case 'u':
      return take_code(text, 4, 16);
    case 'U':
      return take_code(text, 8, 16);
    case 'c':
      return any_text;
    default:
      return letters.contains(letter) ? values[letters.find(letter)] : letter;
  }
}

}  // namespace

std::string decode_escapes(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    const char byte = text.front();
    text.remove_prefix(1);
    decoded += byte == '\\' && !text.empty() ? take_escape(text) : byte;
  }
  return decoded;
}

std::string unescape(std::string_view text, std::string_view escapable) {
  std::string plain;
  for (std::size_t index = 0; index < text.size(); ++index) {
    if (text[index] == '\\' && index + 1 < text.size() && escapable.contains(text[index + 1])) {
      ++index;
    }
    plain += text[index];
  }
  return plain;
}

std::size_t find_unescaped(std::string_view text, char quote, std::size_t from) {
  while (from < text.size() && text[from] != quote) {
    from += text[from] == '\\' ? 2 : 1;
  }
  return from < text.size() ? from : std::string_view::npos;
}

}  // namespace engine::permissions::shell

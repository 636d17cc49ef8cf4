#include "sandbox/helper/text_encoding.hpp"

#include <algorithm>

namespace engine::sandbox::helper {
namespace {

using namespace std::string_view_literals;

/// The length of the character that `text` begins with, or 0. The ranges are those of RFC 3629.
std::size_t character_length(std::string_view text) {
  const auto is_between = [&](std::size_t at, unsigned low, unsigned high) {
    return at < text.size() && static_cast<unsigned char>(text[at]) >= low &&
           static_cast<unsigned char>(text[at]) <= high;
  };
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) {
    return 1;
  }
  if (is_between(0, 0xC2, 0xDF) && is_between(1, 0x80, 0xBF)) {
    return 2;
  }
  if (is_between(0, 0xE0, 0xEF) && is_between(1, lead == 0xE0 ? 0xA0 : 0x80, lead == 0xED ? 0x9F : 0xBF) &&
      is_between(2, 0x80, 0xBF)) {
    return 3;
  }
  if (is_between(0, 0xF0, 0xF4) && is_between(1, lead == 0xF0 ? 0x90 : 0x80, lead == 0xF4 ? 0x8F : 0xBF) &&
      is_between(2, 0x80, 0xBF) && is_between(3, 0x80, 0xBF)) {
    return 4;
  }
  return 0;
}

}  // namespace

std::string_view wide_encoding_of(std::string_view content) {
  if (content.starts_with("\xFF\xFE\0\0"sv) || content.starts_with("\0\0\xFE\xFF"sv)) {
    return "UTF-32";
  }
  return content.starts_with("\xFF\xFE") || content.starts_with("\xFE\xFF") ? "UTF-16"sv : ""sv;
}

bool is_binary(std::string_view content) {
  return content.substr(0, sniffed_bytes).contains('\0');
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char byte) { return static_cast<unsigned char>(byte) < 0x80; });
}

Character first_character(std::string_view text) {
  const std::size_t size = character_length(text);
  if (size == 0) {
    return {U'\uFFFD', 1};
  }
  char32_t value = static_cast<unsigned char>(text.front()) & (0xFFU >> size);
  for (const unsigned char byte : text.substr(1, size - 1)) {
    value = (value << 6U) | (byte & 0x3FU);
  }
  return {value, size};
}

std::optional<std::size_t> first_invalid_byte(std::string_view content) {
  for (std::size_t at = 0; at < content.size();) {
    const std::size_t length = character_length(content.substr(at));
    if (length == 0) {
      return at;
    }
    at += length;
  }
  return std::nullopt;
}

std::optional<std::string> encoding_conflict(std::string_view content, std::string_view text) {
  if (const std::string_view wide = wide_encoding_of(content); !wide.empty()) {
    return "wrong_encoding: the file's encoding is " + std::string(wide) +
           ", and this tool writes UTF-8; change it with bash and iconv";
  }
  // ASCII reads the same in the older encodings.
  const auto invalid = is_ascii(text) || is_binary(content) ? std::nullopt : first_invalid_byte(content);
  if (!invalid) {
    return std::nullopt;
  }
  const auto line = std::ranges::count(content.substr(0, *invalid), '\n') + 1;
  return "wrong_encoding: the file is not UTF-8 (see line " + std::to_string(line) +
         "), but in an encoding such as Windows-1252 (cp1252), so text that is not ASCII would damage it. "
         "Use edit_file with ASCII text, which keeps all other bytes, or bash and iconv";
}

}  // namespace engine::sandbox::helper

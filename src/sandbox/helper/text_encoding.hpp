#pragma once

// The file tools speak UTF-8. They do not guess at any other encoding: they leave its bytes alone, or refuse.

#include <optional>
#include <string>
#include <string_view>

namespace engine::sandbox::helper {

/// How much of a file tells whether it is text.
inline constexpr std::size_t sniffed_bytes = 8192;

/// "UTF-16" or "UTF-32" if the content begins with such a byte order mark, and otherwise nothing.
std::string_view wide_encoding_of(std::string_view content);
/// Whether it has a NUL near its start.
bool is_binary(std::string_view content);
bool is_ascii(std::string_view text);

struct Character {
  char32_t value;
  std::size_t size;
};
/// `text` is not empty. A byte that is not UTF-8 reads as U+FFFD.
Character first_character(std::string_view text);

/// The position of the first byte that is not part of a UTF-8 character.
std::optional<std::size_t> first_invalid_byte(std::string_view content);

/// The error for a write that would put `text` into a file with `content`, if that would change the file's
/// encoding or give it a second one.
std::optional<std::string> encoding_conflict(std::string_view content, std::string_view text);

}  // namespace engine::sandbox::helper

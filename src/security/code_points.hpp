#pragma once

#include <string_view>

namespace engine::security {

struct CodePoint {
  static constexpr char32_t invalid = 0x110000;

  /// `invalid` for a byte that is not UTF-8, and past the end of the text.
  char32_t value = invalid;
  std::size_t size = 0;
};

CodePoint first_code_point(std::string_view text);

/// Whether it draws nothing by itself: controls other than white space, and Unicode's default ignorables.
bool is_invisible(char32_t code_point);

}  // namespace engine::security

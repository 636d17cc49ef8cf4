#pragma once

#include <expected>
#include <string>
#include <string_view>

namespace engine::sandbox::helper {

inline constexpr std::size_t max_edited_bytes = 64U << 20U;

struct Edit {
  /// Not empty.
  std::string_view old_text;
  std::string_view new_text;
  bool replace_all = false;
  /// An error may quote the file.
  bool may_quote = false;
};

struct Edited {
  std::string content;
  std::size_t replacements = 0;
  std::size_t first_line = 0;
};

/// LF and CRLF match each other, and new text takes the line end of the line where it starts. The BOM and
/// every byte outside the matches stay. The error is a reason, a colon and an explanation.
std::expected<Edited, std::string> edit_text(std::string_view content, Edit edit);

/// `content` with the BOM and the CRLF line ends of the file that began with `sample`, if that had them.
std::string in_style_of(std::string_view sample, std::string content);

}  // namespace engine::sandbox::helper

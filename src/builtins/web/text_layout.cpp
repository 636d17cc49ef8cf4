#include "builtins/web/text_layout.hpp"

#include <algorithm>

namespace engine::builtins {

void TextLayout::add_words(std::string_view words) {
  while (!words.empty()) {
    const std::size_t length = std::min(words.find_first_of(" \t\n\r\f"), words.size());
    if (length == 0) {
      space_ = true;
    } else {
      add_verbatim(words.substr(0, length));
    }
    words.remove_prefix(std::max<std::size_t>(length, 1));
  }
}

void TextLayout::add_verbatim(std::string_view text) {
  if (!text_.empty()) {
    const int line_ends = line_ends_ - static_cast<int>(text_.ends_with('\n'));
    if (line_ends > 0) {
      text_.append(static_cast<std::size_t>(line_ends), '\n');
    } else if (space_ && line_ends_ == 0) {
      text_ += ' ';
    }
  }
  text_ += markers_;
  text_ += text;
  markers_.clear();
  line_ends_ = 0;
  space_ = false;
}

void TextLayout::break_line(int count) {
  line_ends_ = std::max(line_ends_, count);
}

bool TextLayout::close_marker(std::string_view marker) {
  if (!markers_.ends_with(marker)) {
    return true;
  }
  markers_.resize(markers_.size() - marker.size());
  return false;
}

}  // namespace engine::builtins

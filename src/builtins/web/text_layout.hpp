#pragma once

#include <string>
#include <string_view>

namespace engine::builtins {

/// Builds text the way a browser lays it out: runs of white space become one space, and breaks and markers
/// appear only once words follow them.
class TextLayout {
 public:
  void add_words(std::string_view words);
  /// Keeps its white space.
  void add_verbatim(std::string_view text);
  /// Follows the last word directly, whatever space or break is pending.
  void attach(std::string_view text) { text_ += text; }

  /// At least `count` line ends before the next word.
  void break_line(int count);
  /// Precedes the next word, if one comes before `close_marker`.
  void open_marker(std::string_view marker) { markers_ += marker; }
  /// Whether the marker, the last one opened, was written.
  bool close_marker(std::string_view marker);

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::string markers_;
  int line_ends_ = 0;
  bool space_ = false;
};

}  // namespace engine::builtins

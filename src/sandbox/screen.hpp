#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace engine::sandbox {

/// Turns a program's output into the text that a terminal would show. It follows carriage returns, backspaces
/// and the common cursor and erase sequences of ECMA-48, and drops colours and all other sequences. Lines
/// never wrap, and each character is one column wide.
///
/// Its memory is bounded as long as `take_scrolled` is called between small pieces of output.
class Screen {
 public:
  /// See Display.
  explicit Screen(std::function<bool(std::string_view)> holds_secret = {})
      : holds_secret_(std::move(holds_secret)) {}

  /// The output may be split anywhere.
  void add(std::string_view bytes);

  [[nodiscard]] std::string_view text() const { return text_; }
  /// Removes the start of the text once that is too far back for the cursor to reach.
  std::string take_scrolled();
  /// Removes all of the text.
  std::string take_all() { return take_front(text_.size()); }

  /// The text that was added since the last call. If earlier text has changed, it is instead a carriage
  /// return and everything from the first changed line on.
  std::string take_news();
  /// Whether words have been overwritten, or the screen cleared, since the last call.
  bool take_has_lost_text() { return std::exchange(has_lost_text_, false); }

 private:
  enum class State { text, escape, intermediate, sequence, control_string };

  void read_control(char byte);
  void read_escaped(char byte);
  void run_sequence(char command);

  void write(std::string_view run);
  void new_line();
  void erase_in_line(std::size_t mode);
  void erase_in_screen(std::size_t mode);
  void clear_line();
  void clear_line_if_secret();
  void clear_remnant_if_secret();
  void replace(std::size_t begin, std::size_t end, std::string_view text);
  std::string take_front(std::size_t size);

  void move_to(std::size_t offset);
  void move_in_line(std::size_t start, std::size_t column);
  void move_left(std::size_t columns);
  void move_to_row(std::size_t row, std::size_t column);

  // These take and give offsets in `text_`.
  [[nodiscard]] std::size_t line_start(std::size_t offset) const;
  [[nodiscard]] std::size_t line_end(std::size_t offset) const;
  [[nodiscard]] std::size_t line_above(std::size_t offset, std::size_t rows) const;
  [[nodiscard]] std::size_t line_below(std::size_t offset, std::size_t rows) const;
  [[nodiscard]] std::size_t after_columns(std::size_t offset, std::size_t columns) const;
  [[nodiscard]] std::size_t top() const;
  [[nodiscard]] std::size_t column() const;

  std::function<bool(std::string_view)> holds_secret_;
  State state_ = State::text;
  std::string parameters_;

  std::string text_;
  bool has_lost_text_ = false;
  std::size_t cursor_ = 0;
  /// How many columns the cursor is past the end of its line.
  std::size_t overhang_ = 0;
  std::size_t saved_cursor_ = 0;
  /// Where the screen was last cleared. The cursor cannot go above it.
  std::size_t cleared_at_ = 0;

  /// Where the cursor last moved to, and what it had written on this line before that.
  std::size_t run_start_ = 0;
  std::string unchecked_;
  /// The same, while the cursor is writing over it from the start of the line.
  std::string overwritten_;

  /// How much of the text `take_news` has given, and the first byte that has changed since.
  std::size_t reported_ = 0;
  std::size_t changed_from_ = std::string::npos;
};

}  // namespace engine::sandbox

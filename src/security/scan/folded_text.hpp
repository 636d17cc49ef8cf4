#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace engine::security::scan {

/// Text as scanners compare it, with the way back to the original: invisible characters outside ASCII are
/// dropped, and compatibility forms of ASCII, such as full-width letters, become ASCII. Offsets in the
/// original count from the first byte ever appended.
class FoldedText {
 public:
  /// `original` must not end inside a character that the next call completes.
  void append(std::string_view original);
  /// Drops the first `count` bytes of `text()`.
  void forget(std::size_t count);

  [[nodiscard]] std::string_view text() const { return text_; }
  /// Where the character at `index` starts in the original, after any invisible ones before it.
  [[nodiscard]] std::size_t original_start(std::size_t index) const;
  /// Where the character before `index` ends in the original.
  [[nodiscard]] std::size_t original_end(std::size_t index) const;

 private:
  /// One character that folding dropped or replaced.
  struct Change {
    std::size_t folded_end = 0;
    std::size_t folded_size = 0;
    std::size_t original_end = 0;
    std::size_t original_size = 0;
  };

  void append_character(std::string_view bytes, char32_t value);
  [[nodiscard]] std::size_t original_of(std::size_t index, bool want_end) const;

  std::string text_;
  std::vector<Change> changes_;
  std::size_t forgotten_ = 0;
  std::size_t original_size_ = 0;
  std::size_t dropped_in_a_row_ = 0;
};

std::string fold(std::string_view original);

}  // namespace engine::security::scan

#include "security/scan/folded_text.hpp"

#include <algorithm>
#include <array>
#include <span>

#include <utf8proc.h>

#include "security/code_points.hpp"

namespace engine::security::scan {
namespace {

/// A longer run counts as a break in the text. This bounds what a stream must hold.
constexpr std::size_t max_dropped_in_a_row = 16;

bool is_ascii(char byte) {
  return static_cast<unsigned char>(byte) < 0x80;
}

/// The character's compatibility form if that is ASCII, else empty.
std::string ascii_form(char32_t value) {
  std::array<utf8proc_int32_t, 4> parts{};
  int unused_class = 0;
  const auto count = utf8proc_decompose_char(
      static_cast<utf8proc_int32_t>(value), parts.data(), std::ssize(parts),
      static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT), &unused_class);
  if (count < 0 || count > std::ssize(parts)) {
    return "";
  }
  const auto form = std::span(parts).first(static_cast<std::size_t>(count));
  return std::ranges::max(form) < 0x80 ? std::string(form.begin(), form.end()) : "";
}

}  // namespace

void FoldedText::append(std::string_view original) {
  while (!original.empty()) {
    auto size = static_cast<std::size_t>(std::ranges::find_if_not(original, is_ascii) - original.begin());
    if (size > 0) {
      text_ += original.substr(0, size);
      original_size_ += size;
      dropped_in_a_row_ = 0;
    } else {
      const CodePoint point = first_code_point(original);
      size = point.size;
      append_character(original.substr(0, size), point.value);
    }
    original.remove_prefix(size);
  }
}

void FoldedText::append_character(std::string_view bytes, char32_t value) {
  original_size_ += bytes.size();
  const bool dropped = is_invisible(value) && dropped_in_a_row_ < max_dropped_in_a_row;
  dropped_in_a_row_ = dropped ? dropped_in_a_row_ + 1 : 0;
  const std::string form = dropped ? "" : ascii_form(value);
  if (!dropped && form.empty()) {
    text_ += bytes;
    return;
  }
  text_ += form;
  changes_.push_back({.folded_end = forgotten_ + text_.size(),
                      .folded_size = form.size(),
                      .original_end = original_size_,
                      .original_size = bytes.size()});
}

void FoldedText::forget(std::size_t count) {
  text_.erase(0, count);
  forgotten_ += count;
  changes_.erase(changes_.begin(), std::ranges::upper_bound(changes_, forgotten_, {}, &Change::folded_end));
}

std::size_t FoldedText::original_start(std::size_t index) const {
  return original_of(index, false);
}

std::size_t FoldedText::original_end(std::size_t index) const {
  return original_of(index - 1, true);
}

std::size_t FoldedText::original_of(std::size_t index, bool want_end) const {
  const std::size_t at = forgotten_ + index;
  const std::size_t past = want_end ? 1 : 0;
  // Up to the next change, or to the end, the two texts are the same.
  const auto next = std::ranges::upper_bound(changes_, at, {}, &Change::folded_end);
  if (next == changes_.end()) {
    return original_size_ - (text_.size() - index) + past;
  }
  const std::size_t folded_start = next->folded_end - next->folded_size;
  const std::size_t start = next->original_end - next->original_size;
  if (at >= folded_start) {
    return want_end ? next->original_end : start;
  }
  return start - (folded_start - at) + past;
}

std::string fold(std::string_view original) {
  FoldedText folded;
  folded.append(original);
  return std::string(folded.text());
}

}  // namespace engine::security::scan

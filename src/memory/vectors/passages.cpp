#include "memory/vectors/passages.hpp"

#include <algorithm>
#include <initializer_list>

#include "base/text.hpp"

namespace engine::memory {
namespace {

/// This is below the limit, so that the last passage of a text is not a word or two.
constexpr std::size_t max_cut_bytes = 450;
constexpr std::size_t min_cut_bytes = 150;

/// The end of the last of these marks in `text`, or 0.
std::size_t end_of_last(std::string_view text, std::initializer_list<std::string_view> marks) {
  std::size_t end = 0;
  for (const std::string_view mark : marks) {
    // Most marks are absent, which a forward search finds out many times sooner.
    if (text.contains(mark)) {
      end = std::max(end, text.rfind(mark) + mark.size());
    }
  }
  return end;
}

}  // namespace

std::string_view first_passage_of(std::string_view text) {
  if (text.size() <= max_passage_bytes) {
    return text;
  }
  const std::string_view start = head_of(text, max_cut_bytes);
  for (const std::size_t end : {end_of_last(start, {"\n\n", "\r\n\r\n"}),
                                end_of_last(start, {"\n", ". ", "! ", "? ", "。", "！", "？", "। ", "؟ "}),
                                end_of_last(start, {" ", "，", "、"})}) {
    if (end >= min_cut_bytes) {
      return start.substr(0, end);
    }
  }
  return start;
}

}  // namespace engine::memory

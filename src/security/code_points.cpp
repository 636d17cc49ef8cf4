#include "security/code_points.hpp"

#include <algorithm>
#include <array>

#include <utf8proc.h>

namespace engine::security {
namespace {

struct Range {
  char32_t first;
  char32_t last;
};

constexpr auto invisible_ranges = std::to_array<Range>({
    {0x0000, 0x0008},    // controls before the tab
    {0x000E, 0x001F},    // controls after the carriage return
    {0x007F, 0x009F},    // delete and the C1 controls
    {0x00AD, 0x00AD},    // soft hyphen
    {0x034F, 0x034F},    // combining grapheme joiner
    {0x061C, 0x061C},    // Arabic letter mark
    {0x115F, 0x1160},    // Hangul fillers
    {0x17B4, 0x17B5},    // Khmer inherent vowels
    {0x180B, 0x180F},    // Mongolian selectors
    {0x200B, 0x200F},    // zero-width space, joiners and direction marks
    {0x202A, 0x202E},    // embeddings and overrides
    {0x2060, 0x206F},    // word joiner, invisible operators and isolates
    {0x3164, 0x3164},    // Hangul filler
    {0xFE00, 0xFE0F},    // variation selectors
    {0xFEFF, 0xFEFF},    // byte order mark
    {0xFFA0, 0xFFA0},    // half-width Hangul filler
    {0xFFF0, 0xFFFB},    // interlinear annotation
    {0x1BCA0, 0x1BCA3},  // shorthand controls
    {0x1D173, 0x1D17A},  // musical controls
    {0xE0000, 0xE0FFF},  // tags and ideographic variation selectors
});

}  // namespace

CodePoint first_code_point(std::string_view text) {
  if (text.empty()) {
    return {};
  }
  utf8proc_int32_t value = 0;
  const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                     static_cast<utf8proc_ssize_t>(text.size()), &value);
  if (size < 0) {
    return {.size = 1};
  }
  return {.value = static_cast<char32_t>(value), .size = static_cast<std::size_t>(size)};
}

bool is_invisible(char32_t code_point) {
  const auto* range = std::ranges::lower_bound(invisible_ranges, code_point, {}, &Range::last);
  return range != invisible_ranges.end() && range->first <= code_point;
}

}  // namespace engine::security

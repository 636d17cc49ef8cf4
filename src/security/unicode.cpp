#include "security/unicode.hpp"

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <memory>
#include <stdexcept>

#include <fmt/format.h>
#include <utf8proc.h>

#include "base/text.hpp"
#include "security/code_points.hpp"

namespace engine::security {
namespace {

constexpr char32_t non_joiner = 0x200C;
constexpr char32_t joiner = 0x200D;
constexpr char32_t text_style = 0xFE0E;
constexpr char32_t emoji_style = 0xFE0F;
constexpr char32_t keycap = 0x20E3;
constexpr char32_t black_flag = 0x1F3F4;
constexpr char32_t tag_base = 0xE0000;
constexpr char32_t cancel_tag = 0xE007F;

bool within(char32_t value, char32_t first, char32_t last) {
  return value >= first && value <= last;
}

bool is_plain(char byte) {
  return (byte >= ' ' && byte <= '~') || byte == '\n' || byte == '\t';
}

const utf8proc_property_t& properties_of(char32_t value) {
  return *utf8proc_get_property(static_cast<utf8proc_int32_t>(value));
}

bool is_pictograph(char32_t value) {
  return properties_of(value).boundclass == UTF8PROC_BOUNDCLASS_EXTENDED_PICTOGRAPHIC;
}

bool ends_emoji(char32_t value) {
  const bool is_skin_tone = within(value, 0x1F3FB, 0x1F3FF);
  return is_pictograph(value) || is_skin_tone || value == emoji_style;
}

/// Arabic to Sinhala, Tibetan and Myanmar, Khmer and Mongolian, and Arabic presentation forms.
bool is_spelled_with_joiners(char32_t value) {
  return !is_invisible(value) &&
         (within(value, 0x0600, 0x0DFF) || within(value, 0x0F00, 0x109F) || within(value, 0x1780, 0x18AF) ||
          within(value, 0xFB50, 0xFDFF) || within(value, 0xFE70, 0xFEFC));
}

bool is_ideograph(char32_t value) {
  return within(value, 0x3400, 0x9FFF) || within(value, 0xF900, 0xFAFF) || within(value, 0x20000, 0x3FFFF);
}

/// Whether an invisible character changes how its neighbours are drawn. `before` is the last one kept, so a
/// run of them, which could carry hidden text, shrinks to one.
bool shapes_neighbours(char32_t before, char32_t value, char32_t after) {
  if (value == joiner && ends_emoji(before) && is_pictograph(after)) {
    return true;
  }
  if (is_invisible(before)) {
    return false;
  }
  if (value == joiner || value == non_joiner) {
    return is_spelled_with_joiners(before) || is_spelled_with_joiners(after);
  }
  if (value == text_style || value == emoji_style) {
    return is_pictograph(before) || after == keycap;
  }
  if (within(value, 0xFE00, 0xFE0D) || within(value, 0xE0100, 0xE01EF)) {
    const bool is_operator = before > 0x7F && properties_of(before).category == UTF8PROC_CATEGORY_SM;
    return is_ideograph(before) || (is_operator && value == 0xFE00);
  }
  return within(value, 0x180B, 0x180F) && within(before, 0x1820, 0x18AF);
}

/// The size of the tags that spell a region after a black flag, or 0 if they spell anything else.
std::size_t region_tags_size(std::string_view text) {
  constexpr std::size_t tag_size = 4;
  constexpr std::size_t min_tags = 3;
  constexpr std::size_t max_tags = 7;
  for (std::size_t count = 0; count <= max_tags; ++count) {
    const char32_t tag = first_code_point(text.substr(count * tag_size)).value;
    if (tag == cancel_tag && count >= min_tags) {
      return (count + 1) * tag_size;
    }
    if (!within(tag, tag_base + 'a', tag_base + 'z') && !within(tag, tag_base + '0', tag_base + '9')) {
      break;
    }
  }
  return 0;
}

bool is_letter_or_mark(char32_t value) {
  if (value == CodePoint::invalid || is_invisible(value)) {
    return false;
  }
  const auto category = properties_of(value).category;
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_ME;
}

/// Hebrew to Arabic Extended, their presentation forms, and the right-to-left blocks of the second plane.
bool is_right_to_left(char32_t value) {
  return !is_invisible(value) &&
         (within(value, 0x0590, 0x08FF) || within(value, 0xFB1D, 0xFDFF) || within(value, 0xFE70, 0xFEFC) ||
          within(value, 0x10800, 0x10FFF) || within(value, 0x1E800, 0x1EFFF));
}

/// Thai and Lao, Tibetan and Myanmar, Khmer, the Tai scripts, kana and ideographs.
bool is_written_without_spaces(char32_t value) {
  return !is_invisible(value) &&
         (within(value, 0x0E00, 0x109F) || within(value, 0x1780, 0x17FF) || within(value, 0x1950, 0x1AAF) ||
          within(value, 0x3040, 0x30FF) || is_ideograph(value));
}

/// Marks, embeddings and isolates. An override is not among them, since it can make any text read as another.
bool sets_direction(char32_t value) {
  return value == 0x061C || within(value, 0x200E, 0x200F) || within(value, 0x202A, 0x202C) ||
         within(value, 0x2066, 0x2069);
}

/// Picks, from the invisible characters of one line, those that decide its direction or where it may break.
class LayoutMarks {
 public:
  explicit LayoutMarks(std::string_view line) : line_(line) {}

  /// Call it for positions in rising order.
  bool keeps(std::size_t at) {
    constexpr char32_t soft_hyphen = 0x00AD;
    constexpr char32_t zero_width_space = 0x200B;
    constexpr char32_t word_joiner = 0x2060;
    constexpr char32_t grapheme_joiner = 0x034F;
    const CodePoint point = first_code_point(line_.substr(at));
    const char32_t before = code_point_before(at);
    const char32_t after = first_code_point(line_.substr(at + point.size)).value;
    // A longer run could carry hidden text.
    run_ = is_invisible(before) ? run_ + 1 : 1;
    if (sets_direction(point.value)) {
      return run_ <= 2 && has_right_to_left_text();
    }
    if (point.value == zero_width_space || point.value == word_joiner) {
      return run_ == 1 && (is_written_without_spaces(before) || is_written_without_spaces(after));
    }
    if (point.value == grapheme_joiner || point.value == joiner || point.value == non_joiner) {
      return is_right_to_left(before);
    }
    return point.value == soft_hyphen && is_letter_or_mark(before) && is_letter_or_mark(after);
  }

 private:
  [[nodiscard]] char32_t code_point_before(std::size_t at) const {
    constexpr std::size_t max_utf8_size = 4;
    for (std::size_t size = 1; size <= std::min(at, max_utf8_size); ++size) {
      const CodePoint point = first_code_point(line_.substr(at - size, size));
      if (point.value != CodePoint::invalid && point.size == size) {
        return point.value;
      }
    }
    return CodePoint::invalid;
  }

  bool has_right_to_left_text() {
    while (!is_right_to_left_ && searched_ < line_.size()) {
      const CodePoint point = first_code_point(line_.substr(searched_));
      is_right_to_left_ = is_right_to_left(point.value);
      searched_ += point.size;
    }
    return is_right_to_left_;
  }

  std::string_view line_;
  std::size_t run_ = 0;
  std::size_t searched_ = 0;
  bool is_right_to_left_ = false;
};

/// Copies `text`, leaving to `replace` whatever is not plain, visible or part of a sequence.
template <class Replace>
std::string rewrite_invisible(std::string_view text, Replace replace) {
  std::string out;
  out.reserve(text.size());
  char32_t before = ' ';
  while (!text.empty()) {
    auto size = static_cast<std::size_t>(std::ranges::find_if_not(text, is_plain) - text.begin());
    if (size > 0) {
      before = ' ';
      out += text.substr(0, size);
      text.remove_prefix(size);
      continue;
    }
    const CodePoint point = first_code_point(text);
    const std::string_view rest = text.substr(point.size);
    size = point.size + (point.value == black_flag ? region_tags_size(rest) : 0);
    const bool is_drawn =
        point.value >= ' ' && point.value != CodePoint::invalid && !is_invisible(point.value);
    if (is_drawn || shapes_neighbours(before, point.value, first_code_point(rest).value)) {
      before = point.value;
      out += text.substr(0, size);
    } else {
      replace(out, point.value, text.substr(0, size));
    }
    text.remove_prefix(size);
  }
  return out;
}

void append_escape(std::string& out, char32_t value, std::string_view bytes) {
  if (value < 0x80 || value == CodePoint::invalid) {
    fmt::format_to(std::back_inserter(out), "\\x{:02X}", static_cast<unsigned char>(bytes.front()));
  } else {
    fmt::format_to(std::back_inserter(out), "\\u{{{:04X}}}", static_cast<std::uint32_t>(value));
  }
}

/// Also cuts runs of combining marks, since utf8proc takes quadratic time to order them.
std::string visible_code_points(std::string_view text) {
  constexpr std::size_t max_marks = 30;
  std::string out;
  std::size_t marks = 0;
  while (!text.empty()) {
    const CodePoint point = first_code_point(text);
    if (!is_invisible(point.value)) {
      const auto& properties = properties_of(point.value);
      const bool is_mark =
          properties.combining_class != 0 || properties.boundclass == UTF8PROC_BOUNDCLASS_EXTEND;
      marks = is_mark ? marks + 1 : 0;
      out += marks <= max_marks ? text.substr(0, point.size) : "";
    }
    text.remove_prefix(point.size);
  }
  return out;
}

}  // namespace

std::string strip_invisible(std::string_view text) {
  std::string stripped;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    LayoutMarks marks(line);
    stripped += rewrite_invisible(line, [&](std::string& out, char32_t value, std::string_view bytes) {
      if (!is_invisible(value) || marks.keeps(static_cast<std::size_t>(bytes.data() - line.data()))) {
        out += bytes;
      }
    });
    text.remove_prefix(line.size());
  }
  return stripped;
}

std::string escape_invisible(std::string_view text) {
  return rewrite_invisible(text, append_escape);
}

std::string escape_controls(std::string_view text) {
  return rewrite_invisible(text, [](std::string& out, char32_t value, std::string_view bytes) {
    constexpr char32_t last_control = 0x9F;
    if (value <= last_control && is_invisible(value)) {
      append_escape(out, value, bytes);
    } else {
      out += bytes;
    }
  });
}

std::string normalise_for_search(std::string_view text) {
  if (std::ranges::all_of(text, is_plain)) {
    return ascii_lower(text);
  }
  const std::string visible = visible_code_points(to_valid_utf8(text));
  utf8proc_uint8_t* mapped = nullptr;
  const auto size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(visible.data()),
                   static_cast<utf8proc_ssize_t>(visible.size()), &mapped,
                   static_cast<utf8proc_option_t>(UTF8PROC_COMPAT | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(mapped, &std::free);
  if (size < 0) {
    throw std::runtime_error(utf8proc_errmsg(size));
  }
  return {mapped, mapped + size};
}

}  // namespace engine::security

#include "memory/search/words.hpp"

#include <algorithm>
#include <array>

#include <utf8proc.h>

#include "security/unicode.hpp"

namespace engine::memory {
namespace {

/// A longer run is a hash or encoded data, and its start is enough to find it.
constexpr std::size_t max_word_bytes = 64;

struct CodePoint {
  std::int32_t value;
  std::string_view bytes;
};

/// `text` is valid UTF-8 and not empty.
CodePoint take_code_point(std::string_view& text) {
  std::int32_t value = 0;
  const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                     static_cast<utf8proc_ssize_t>(text.size()), &value);
  const std::string_view bytes = text.substr(0, std::max<utf8proc_ssize_t>(size, 1));
  text.remove_prefix(bytes.size());
  return {value, bytes};
}

/// `text` is in lower case.
std::string_view take_ascii_run(std::string_view& text) {
  const auto is_plain = [](char byte) {
    return (byte >= 'a' && byte <= 'z') || (byte >= '0' && byte <= '9');
  };
  const std::string_view run(text.begin(), std::ranges::find_if_not(text, is_plain));
  text.remove_prefix(run.size());
  return run;
}

using Range = std::pair<std::int32_t, std::int32_t>;

bool is_in(std::initializer_list<Range> ranges, std::int32_t value) {
  return std::ranges::any_of(ranges,
                             [value](Range range) { return value >= range.first && value <= range.second; });
}

/// Korean has spaces, but joins particles to its words.
bool is_unspaced(std::int32_t value) {
  return is_in({{0x0E00, 0x0EFF},     // Thai and Lao
                {0x1000, 0x109F},     // Myanmar
                {0x1780, 0x17FF},     // Khmer
                {0x3005, 0x9FFF},     // kana and Han
                {0xAC00, 0xD7AF},     // Hangul
                {0xF900, 0xFAFF},     // more Han
                {0x20000, 0x3FFFF}},  // more Han
               value);
}

/// Accents, Hebrew and Arabic vowel points and variation selectors, which writers often leave out.
bool is_optional_mark(std::int32_t value) {
  return is_in({{0x0300, 0x036F}, {0x0591, 0x05C7}, {0x064B, 0x065F}, {0xFE00, 0xFE0F}}, value);
}

bool is_mark(std::int32_t value) {
  const auto category = utf8proc_category(value);
  return category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME;
}

bool is_letter_or_digit(std::int32_t value) {
  const auto category = utf8proc_category(value);
  return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) ||
         (category >= UTF8PROC_CATEGORY_ND && category <= UTF8PROC_CATEGORY_NO);
}

void append_without_accent(std::string& word, const CodePoint& letter) {
  constexpr Range latin_and_greek{0x00C0, 0x03FF};
  constexpr Range their_extensions{0x1E00, 0x1FFF};
  if (!is_in({latin_and_greek, their_extensions}, letter.value)) {
    word += letter.bytes;
    return;
  }
  std::array<std::int32_t, 4> parts{};
  int boundary = 0;
  utf8proc_decompose_char(letter.value, parts.data(), parts.size(), UTF8PROC_DECOMPOSE, &boundary);
  std::array<utf8proc_uint8_t, 4> bytes{};
  word.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(parts[0], bytes.data()));
}

std::string joined_pieces(std::string_view text, std::string_view separators) {
  std::string joined;
  for (const char byte : security::normalise_for_search(text)) {
    if (!separators.contains(byte)) {
      joined += byte;
    } else if (!joined.empty() && joined.back() != ' ') {
      joined += ' ';
    }
  }
  joined.erase(joined.find_last_not_of(" .") + 1);
  return joined;
}

}  // namespace

std::vector<Word> words_of(std::string_view text) {
  const std::string normal = security::normalise_for_search(text);
  std::vector<Word> words;
  words.reserve(std::min<std::size_t>(std::ranges::count(normal, ' ') + 1, normal.size() / 4));
  bool in_word = false;
  for (std::string_view rest = normal; !rest.empty();) {
    // Most words are plain ASCII, which needs no tables.
    if (const std::string_view run = in_word ? "" : take_ascii_run(rest); !run.empty()) {
      const std::string kept(run.substr(0, max_word_bytes));
      words.push_back({.text = kept, .spelling = kept});
      in_word = true;
      continue;
    }
    const CodePoint next = take_code_point(rest);
    if (is_letter_or_digit(next.value)) {
      const bool unspaced = is_unspaced(next.value);
      if (!in_word || words.back().unspaced != unspaced) {
        words.push_back({.unspaced = unspaced});
      }
      in_word = true;
      if (unspaced || words.back().text.size() < max_word_bytes) {
        append_without_accent(words.back().text, next);
        words.back().spelling += next.bytes;
      }
    } else if (!is_mark(next.value)) {
      if (in_word && next.bytes.size() == 1) {
        words.back().followed_by = next.bytes.front();
      }
      in_word = false;
      if (utf8proc_category(next.value) == UTF8PROC_CATEGORY_SO) {
        words.push_back({.text = std::string(next.bytes), .spelling = std::string(next.bytes)});
      }
    } else if (in_word && !is_optional_mark(next.value)) {
      words.back().text += next.bytes;
      words.back().spelling += next.bytes;
    }
  }
  return words;
}

std::vector<std::string_view> characters_of(std::string_view text) {
  std::vector<std::string_view> characters;
  while (!text.empty()) {
    const CodePoint next = take_code_point(text);
    if (is_mark(next.value) && !characters.empty()) {
      characters.back() = {characters.back().begin(), next.bytes.end()};
    } else {
      characters.push_back(next.bytes);
    }
  }
  return characters;
}

std::string comparable_name(std::string_view name) {
  return joined_pieces(name, " \t\r\n_-");
}

std::string comparable_statement(std::string_view statement) {
  return joined_pieces(statement, " \t\r\n");
}

}  // namespace engine::memory

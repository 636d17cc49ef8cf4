#include "encoder/text/words.hpp"

#include <algorithm>
#include <optional>

#include <utf8proc.h>

#include "security/code_points.hpp"

namespace engine::encoder {
namespace {

utf8proc_category_t category_of(char32_t character) {
  return utf8proc_category(static_cast<utf8proc_int32_t>(character));
}

bool is_letter_or_digit(char32_t character) {
  const utf8proc_category_t category = category_of(character);
  return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) ||
         (category >= UTF8PROC_CATEGORY_ND && category <= UTF8PROC_CATEGORY_NO);
}

bool is_mark(char32_t character) {
  const utf8proc_category_t category = category_of(character);
  return category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME;
}

bool is_written_without_spaces(char32_t character) {
  constexpr std::array<std::pair<char32_t, char32_t>, 8> blocks{{
      {0x0E00, 0x109F},    // Thai, Lao, Tibetan and Myanmar
      {0x1780, 0x17FF},    // Khmer
      {0x3005, 0x30FF},    // Hiragana and Katakana
      {0x31F0, 0x31FF},    // More Katakana
      {0x3400, 0x9FFF},    // Han
      {0xF900, 0xFAFF},    // More Han
      {0xFF66, 0xFF9F},    // Half-width Katakana
      {0x20000, 0x3FFFF},  // Rare Han
  }};
  return std::ranges::any_of(
      blocks, [&](const auto& block) { return character >= block.first && character <= block.second; });
}

/// A token's text without the punctuation around it, if anything is left. Marks count only after a letter or
/// a digit, which may be in a word that ends at `word_end`.
std::optional<ByteRange> letters_of(std::string_view text, ByteRange token, std::size_t word_end) {
  std::optional<ByteRange> letters;
  for (std::size_t at = token.begin; at < token.end;) {
    const security::CodePoint character = security::first_code_point(text.substr(at));
    if (is_letter_or_digit(character.value) || (is_mark(character.value) && at == word_end)) {
      word_end = at + character.size;
      letters = ByteRange{letters ? letters->begin : at, word_end};
    }
    at += character.size;
  }
  return letters;
}

bool continues(std::string_view text, ByteRange word, ByteRange letters) {
  // Normalisation can make several tokens of one character, such as a fraction.
  if (letters.begin != word.end) {
    return letters.begin < word.end;
  }
  const char32_t first = security::first_code_point(text.substr(word.begin)).value;
  const char32_t next = security::first_code_point(text.substr(letters.begin)).value;
  return is_mark(next) || (!is_written_without_spaces(first) && !is_written_without_spaces(next));
}

}  // namespace

std::vector<Word> find_words(std::string_view text, std::span<const Token> tokens) {
  std::vector<Word> words;
  for (std::size_t token = 0; token < tokens.size(); ++token) {
    const auto letters = letters_of(text, tokens[token].source,
                                    words.empty() ? std::string_view::npos : words.back().source.end);
    if (!letters) {
      continue;
    }
    if (!words.empty() && continues(text, words.back().source, *letters)) {
      words.back().source.end = letters->end;
      words.back().end_token = token + 1;
    } else {
      words.push_back({*letters, token, token + 1});
    }
  }
  return words;
}

}  // namespace engine::encoder

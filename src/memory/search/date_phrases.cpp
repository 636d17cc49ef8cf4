#include "memory/search/date_phrases.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "memory/search/snowball.hpp"
#include "memory/search/sorted_table.hpp"

namespace engine::memory {
namespace {

constexpr std::string_view count_sign = "#";
constexpr int max_count = 999;
constexpr std::array<std::string_view, 2> other_digits{"٠١٢٣٤٥٦٧٨٩", "०१२३४५६७८९"};

std::vector<std::string_view> lines_starting(std::string_view prefix) {
  static const std::string_view table = embedded_file("data/date-phrases.txt");
  return entries_starting(table, prefix);
}

struct Line {
  explicit Line(std::string_view text) : columns(split(text, '\t')) { columns.resize(5); }

  [[nodiscard]] std::vector<std::string_view> words() const { return split(columns[0], ' '); }
  [[nodiscard]] std::string_view language() const { return columns[1]; }
  [[nodiscard]] PhraseKind kind() const { return enum_named<PhraseKind>(columns[2]).value(); }
  [[nodiscard]] int value() const { return static_cast<int>(parse_integer(columns[3]).value_or(0)); }
  [[nodiscard]] bool may_be_inflected() const { return !columns[4].empty(); }

  std::vector<std::string_view> columns;
};

/// `language` may be empty, for any. `lines` include all that start with the word.
std::optional<int> count_in(const Word& word, std::string_view language,
                            std::span<const std::string_view> lines) {
  const std::string whole_word = word.text + '\t';
  for (const std::string_view text : lines) {
    if (!text.starts_with(whole_word)) {
      continue;
    }
    if (const Line line(text); line.kind() == PhraseKind::number && line.language().starts_with(language)) {
      return line.value();
    }
  }
  return number_in(word.text, 1, max_count);
}

bool share_stem(std::string_view left, std::string_view right, LanguageSet language) {
  for (std::size_t index = 0; index < languages.size(); ++index) {
    if (const char* stemmer = languages[index].stemmer; language[index] && stemmer != nullptr) {
      return snowball_stem(stemmer, left) == snowball_stem(stemmer, right);
    }
  }
  return false;
}

/// What the table's word must start with. Only its ending may differ, and in English not even that.
std::string_view start_of(const Word& word, const TextLanguages& query) {
  if (query.is_plainly_english() && script_of(word) == Script::latin) {
    return word.text;
  }
  const auto letters = characters_of(word.text);
  return {letters[0].begin(), letters[letters.size() > 1 && !word.unspaced ? 1 : 0].end()};
}

std::optional<DatePhrase> match(const Line& line, std::span<const Word> words, const TextLanguages& query) {
  const std::vector<std::string_view> wanted = line.words();
  if (wanted.size() > words.size()) {
    return std::nullopt;
  }
  const Script script = script_of(words[wanted.front() == count_sign ? 1 : 0]);
  DatePhrase phrase{line.kind(), line.value(), wanted.size(), languages_named(line.language(), script)};
  phrase.is_likely = (phrase.language & query.likeliest(script)).any();
  for (std::size_t index = 0; index < wanted.size(); ++index) {
    const Word& word = words[index];
    const bool is_last_run = word.unspaced && index + 1 == wanted.size();
    if (wanted[index] == count_sign) {
      const auto count = count_in(word, line.language(), lines_starting(word.text + '\t'));
      if (!count) {
        return std::nullopt;
      }
      phrase.value = *count;
    } else if (is_last_run ? !word.text.starts_with(wanted[index]) : word.text != wanted[index]) {
      if (!line.may_be_inflected() || !phrase.is_likely ||
          !share_stem(word.text, wanted[index], phrase.language)) {
        return std::nullopt;
      }
      phrase.is_inflected = true;
    }
  }
  return phrase;
}

}  // namespace

std::vector<DatePhrase> phrases_at(std::span<const Word> words, const TextLanguages& query) {
  if (words.empty()) {
    return {};
  }
  std::vector<std::string_view> lines = lines_starting(start_of(words[0], query));
  if (words.size() > 1 && count_in(words[0], "", lines)) {
    std::ranges::copy(lines_starting(fmt::format("{} {}", count_sign, start_of(words[1], query))),
                      std::back_inserter(lines));
  }
  std::vector<DatePhrase> phrases;
  for (const std::string_view line : lines) {
    if (const auto phrase = match(Line(line), words, query)) {
      phrases.insert(std::ranges::upper_bound(phrases, phrase->length, std::greater(), &DatePhrase::length),
                     *phrase);
    }
  }
  return phrases;
}

std::optional<int> number_in(std::string_view word, int min, int max) {
  if (!word.empty() && word.front() >= 'a' && word.front() <= 'z') {
    return std::nullopt;
  }
  std::string digits;
  for (const std::string_view character : characters_of(word)) {
    const auto* script =
        std::ranges::find_if(other_digits, [&](auto all) { return all.contains(character); });
    if (script == other_digits.end()) {
      digits += character;
    } else {
      digits += static_cast<char>('0' + script->find(character) / character.size());
    }
  }
  const auto number = parse_integer(digits);
  return number && *number >= min && *number <= max ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

}  // namespace engine::memory

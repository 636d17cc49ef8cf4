#include "memory/search/languages.hpp"

#include <algorithm>
#include <map>

#include <utf8proc.h>

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "memory/search/english.hpp"
#include "memory/search/sorted_table.hpp"
#include "security/code_points.hpp"

namespace engine::memory {
namespace {

constexpr std::size_t max_clues = 1000;
constexpr std::size_t max_bytes_with_names = 16'000;

// A stop word or a telling letter gives two points, and an everyday English word one.
constexpr int points_per_clue = 2;
constexpr int min_sure_points = 2 * points_per_clue;

/// The list of everyday words has none this short, and some are stop words elsewhere.
constexpr auto short_english_words =
    std::to_array<std::string_view>({"ah", "go", "ha", "hi", "oh", "ok", "us"});
/// Stop words that are also common given names. They are no evidence of a language.
constexpr auto given_names = std::to_array<std::string_view>(
    {"ada", "ali", "ben", "dan", "ella", "elle", "kim", "lena", "mia", "nora", "ole", "sam", "sara", "том"});
/// The English stop words that are names when they have a capital. The others are then part of a title.
constexpr auto english_names = std::to_array<std::string_view>({"don", "it", "who", "will"});
constexpr auto unspaced_first_person = std::to_array<std::string_view>({"我", "私", "僕", "俺", "わたし"});

constexpr LanguageSet only_english(1U << english);

struct ScriptRange {
  std::int32_t first;
  std::int32_t last;
  Script script;
};

constexpr auto script_ranges = std::to_array<ScriptRange>({{'a', 0x024F, Script::latin},
                                                           {0x0370, 0x03FF, Script::greek},
                                                           {0x0400, 0x052F, Script::cyrillic},
                                                           {0x0530, 0x058F, Script::armenian},
                                                           {0x05D0, 0x05F2, Script::hebrew},
                                                           {0x0620, 0x064A, Script::arabic},
                                                           {0x0900, 0x0963, Script::devanagari},
                                                           {0x0B80, 0x0BE5, Script::tamil},
                                                           {0xAC00, 0xD7AF, Script::hangul}});

Listing look_up_listing(const Word& word) {
  static const std::string_view table = embedded_file("data/stop-words.txt");
  const Script script = script_of(word);
  // Accents tell Latin words apart, as in the Swedish "här" (here) and "hår" (hair).
  const std::string key = (script == Script::latin ? word.spelling : word.text) + '\t';
  Listing listing;
  if (const std::string_view line = first_entry_from(table, key); line.starts_with(key)) {
    const std::vector<std::string_view> columns = split(line, '\t');
    listing.stop_word_in = languages_named(columns.at(1), script);
    listing.first_person_in = columns.size() > 2 ? languages_named(columns[2], script) : LanguageSet();
  }
  listing.stop_word_in[english] = is_stop_word(word.spelling);
  return listing;
}

LanguageSet languages_with_letters_of(const Word& word, Script script) {
  LanguageSet found;
  for (const std::string_view letter : characters_of(word.spelling)) {
    for (std::size_t language = 0; letter.size() > 1 && language < languages.size(); ++language) {
      if (languages[language].script == script && languages[language].letters.contains(letter)) {
        found.set(language);
      }
    }
  }
  return found;
}

bool is_among(std::span<const std::string_view> list, std::string_view word) {
  return std::ranges::count(list, word) > 0;
}

bool is_everyday_english(std::string_view word) {
  return is_everyday_word(word) || is_among(short_english_words, word);
}

enum class Writing { plain, capitalised, in_capitals };

/// How the word at the start of `text` is written, going by its first two characters.
Writing writing_of(std::string_view text) {
  const auto category = [](const security::CodePoint& character) {
    return utf8proc_category(static_cast<utf8proc_int32_t>(character.value));
  };
  const security::CodePoint first = security::first_code_point(text);
  if (category(first) != UTF8PROC_CATEGORY_LU) {
    return Writing::plain;
  }
  switch (category(security::first_code_point(text.substr(first.size)))) {
    case UTF8PROC_CATEGORY_LL:
      return Writing::capitalised;
    case UTF8PROC_CATEGORY_LU:
      return Writing::in_capitals;
    default:
      return Writing::plain;
  }
}

bool is_written_as_name(std::string_view word, Writing writing, bool starts_sentence) {
  if (is_stop_word(word) && !is_among(english_names, word)) {
    return false;
  }
  if (writing == Writing::in_capitals) {
    return is_among(english_names, word) || !is_everyday_english(word);
  }
  return !starts_sentence || is_among(given_names, word);
}

std::set<std::string, std::less<>> names_in(std::string_view text) {
  std::set<std::string, std::less<>> capitalised;
  std::set<std::string, std::less<>> abbreviations;
  bool is_shouted = true;
  for (const std::string_view line : split(text, '\n')) {
    bool starts_sentence = true;
    for (const std::string_view piece : split(line, ' ')) {
      if (piece.empty()) {
        continue;
      }
      const Writing writing = writing_of(piece);
      is_shouted = is_shouted && (writing == Writing::in_capitals || piece.size() == 1);
      const std::vector<Word> words = writing == Writing::plain ? std::vector<Word>() : words_of(piece);
      if (!words.empty() && is_written_as_name(words.front().spelling, writing, starts_sentence)) {
        (writing == Writing::in_capitals ? abbreviations : capitalised).insert(words.front().spelling);
      }
      starts_sentence = std::string_view(".!?:").contains(piece.back());
    }
  }
  if (!is_shouted) {
    capitalised.merge(abbreviations);
  }
  return capitalised;
}

using Points = std::array<int, languages.size()>;

LanguageSet with_at_least(const Points& points, int minimum) {
  LanguageSet found;
  for (std::size_t language = 0; language < points.size(); ++language) {
    found[language] = points[language] >= minimum;
  }
  return found;
}

}  // namespace

Script script_of(const Word& word) {
  std::int32_t first = 0;
  utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(word.text.data()), std::ssize(word.text),
                   &first);
  const auto* range = std::ranges::find_if(
      script_ranges, [first](const ScriptRange& next) { return first >= next.first && first <= next.last; });
  return range == script_ranges.end() ? Script::other : range->script;
}

LanguageSet languages_written_in(Script script) {
  LanguageSet found;
  for (std::size_t language = 0; language < languages.size(); ++language) {
    found[language] = languages[language].script == script;
  }
  return found;
}

LanguageSet languages_named(std::string_view codes, Script script) {
  LanguageSet found;
  for (std::size_t language = 0; language < languages.size(); ++language) {
    // Every code has two letters, so none can match across a space.
    found[language] = languages[language].script == script && codes.contains(languages[language].code);
  }
  return found;
}

/// What one word says about its language.
struct TextLanguages::Clue {
  Script script;
  LanguageSet speaks_for;
  bool is_everyday_english = false;

  void add_to(Points& points) const {
    for (std::size_t language = 0; language < points.size(); ++language) {
      points[language] += speaks_for[language] ? points_per_clue : 0;
    }
    points[english] += is_everyday_english ? 1 : 0;
  }
};

TextLanguages::TextLanguages(std::string_view text, std::span<const Word> words)
    : names_(names_in(head_of(text, max_bytes_with_names))) {
  std::map<Script, std::vector<Clue>> clues;
  for (const Word& word : words) {
    if (listings_.size() == max_clues) {
      break;
    }
    if (const auto [entry, is_new] = listings_.try_emplace(word.spelling); is_new) {
      entry->second = look_up_listing(word);
      const Clue clue = clue_from(word);
      clues[clue.script].push_back(clue);
    }
  }
  for (auto& [script, of_script] : clues) {
    weigh(std::move(of_script), script);
  }
}

Listing TextLanguages::listing_of(const Word& word) const {
  const auto known = listings_.find(word.spelling);
  return known != listings_.end() ? known->second : look_up_listing(word);
}

TextLanguages::Clue TextLanguages::clue_from(const Word& word) const {
  Clue clue{.script = script_of(word)};
  if (clue.script == Script::other) {
    return clue;
  }
  if (!is_name(word) && !is_among(given_names, word.spelling)) {
    clue.speaks_for = listing_of(word).stop_word_in;
    clue.is_everyday_english = !clue.speaks_for[english] && is_everyday_english(word.spelling);
  }
  if (clue.speaks_for.none()) {
    clue.speaks_for = languages_with_letters_of(word, clue.script);
  }
  return clue;
}

/// A dropped word cannot be found, so English counts against the others: a word that may be English is half a
/// clue, and an English stop word that the language lacks cancels one.
LanguageSet TextLanguages::beyond_doubt(std::span<const Clue> clues) {
  Points points{};
  for (const Clue& clue : clues) {
    const bool may_be_english = clue.speaks_for[english] || clue.is_everyday_english;
    for (std::size_t language = 0; language < points.size(); ++language) {
      if (clue.speaks_for[language]) {
        points[language] += may_be_english ? 1 : points_per_clue;
      } else if (clue.speaks_for[english]) {
        points[language] -= points_per_clue;
      }
    }
  }
  return with_at_least(points, min_sure_points) | only_english;
}

/// Takes the best language, and then looks for another in the words which that one does not explain.
void TextLanguages::weigh(std::vector<Clue> clues, Script script) {
  const LanguageSet all = languages_written_in(script);
  const LanguageSet sure = beyond_doubt(clues);
  const bool is_all_english = std::ranges::all_of(
      clues, [](const Clue& clue) { return clue.speaks_for[english] || clue.is_everyday_english; });
  for (bool is_first = true;; is_first = false) {
    Points points{};
    for (const Clue& clue : clues) {
      clue.add_to(points);
    }
    const int best = std::ranges::max(points);
    const LanguageSet leaders = with_at_least(points, best) & all;
    if (is_first || best >= min_sure_points) {
      likeliest_ |= leaders;
    }
    if (best < min_sure_points) {
      break;
    }
    // Related languages share most stop words, so one word less rules nothing out.
    const LanguageSet rivals = with_at_least(points, best - points_per_clue);
    possible_ |= rivals;
    // "The van is in Paris" has three Dutch stop words.
    established_ |= rivals[english] ? only_english : leaders & sure;
    std::erase_if(clues, [&](const Clue& clue) {
      return (clue.speaks_for & leaders).any() || (leaders[english] && clue.is_everyday_english);
    });
  }
  if (script == Script::latin) {
    is_plainly_english_ = (possible_ & all) == only_english || (is_all_english && likeliest_[english]);
  }
}

LanguageSet TextLanguages::likeliest(Script script) const {
  const LanguageSet all = languages_written_in(script);
  return (likeliest_ & all).any() ? likeliest_ & all : all;
}

LanguageSet TextLanguages::possible(Script script) const {
  const LanguageSet all = languages_written_in(script);
  return (possible_ & all).any() ? possible_ & all : all;
}

bool TextLanguages::is_stop_word(const Word& word) const {
  if (is_name(word)) {
    return false;
  }
  const Script script = script_of(word);
  const LanguageSet listed = listing_of(word).stop_word_in;
  if (script != Script::latin) {
    return listed.any();
  }
  const LanguageSet established = established_ & languages_written_in(script);
  if (listed[english] && (established.none() || established[english])) {
    return true;
  }
  // A word with an accent is evidence enough by itself.
  const bool has_accent = word.spelling != word.text;
  return (listed & established).any() || (has_accent && !likeliest_[english] && (listed & likeliest_).any());
}

bool TextLanguages::is_first_person(const Word& word) const {
  const Script script = script_of(word);
  if (word.unspaced && script != Script::hangul) {
    return std::ranges::any_of(unspaced_first_person, [&](auto form) { return word.text.contains(form); });
  }
  const LanguageSet listed = listing_of(word).first_person_in;
  // "Ben" is also the Turkish for "I".
  if (is_among(given_names, word.spelling)) {
    return (listed & established_).any();
  }
  const LanguageSet likely =
      is_plainly_english_ && script == Script::latin ? only_english : likeliest(script);
  return !is_name(word) && (listed & likely).any();
}

bool StopWords::contains(std::string_view word) const {
  return std::ranges::all_of(words_of(word), std::bind_front(&TextLanguages::is_stop_word, &languages_));
}

bool has_content_words(std::string_view text) {
  const std::vector<Word> words = words_of(text);
  const TextLanguages found(text, words);
  return !std::ranges::all_of(words, std::bind_front(&TextLanguages::is_stop_word, &found));
}

bool speaks_in_first_person(std::string_view text) {
  const std::vector<Word> words = words_of(text);
  const TextLanguages found(text, words);
  return std::ranges::any_of(words, std::bind_front(&TextLanguages::is_first_person, &found));
}

}  // namespace engine::memory

#pragma once

// Which languages a text may be in. A short text gives little evidence, so the answer is a set: it holds
// every language until the text's stop words and letters speak for some of them.

#include <array>
#include <bitset>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "memory/search/words.hpp"

namespace engine::memory {

/// `other` is also for numbers and symbols.
enum class Script { latin, greek, cyrillic, armenian, hebrew, arabic, devanagari, tamil, hangul, other };

Script script_of(const Word& word);

struct Language {
  /// As in ISO 639-1 and the tables in data/.
  std::string_view code;
  /// Snowball's name for its stemmer, if that is used. The index itself stems English.
  const char* stemmer;
  Script script;
  /// Letters that few other languages have.
  std::string_view letters;
};

inline constexpr auto languages = std::to_array<Language>({
    {"en", nullptr, Script::latin},
    {"ar", "arabic", Script::arabic},
    {"ca", "catalan", Script::latin},
    {"da", "danish", Script::latin, "åæø"},
    {"de", "german", Script::latin, "äöü"},
    {"el", "greek", Script::greek},
    {"es", "spanish", Script::latin, "ñ"},
    {"eu", "basque", Script::latin},
    {"fi", "finnish", Script::latin, "äö"},
    {"fr", "french", Script::latin, "œ"},
    {"ga", "irish", Script::latin},
    {"hi", "hindi", Script::devanagari},
    {"hu", "hungarian", Script::latin, "öüőű"},
    {"hy", "armenian", Script::armenian},
    {"id", "indonesian", Script::latin},
    {"it", "italian", Script::latin},
    {"ja", nullptr, Script::other},
    {"ko", nullptr, Script::hangul},
    {"lt", "lithuanian", Script::latin, "čėįšųūž"},
    {"ne", "nepali", Script::devanagari},
    {"nl", "dutch", Script::latin},
    {"no", "norwegian", Script::latin, "åæø"},
    {"pt", "portuguese", Script::latin, "ãõ"},
    {"ro", "romanian", Script::latin, "ășşțţ"},
    {"ru", "russian", Script::cyrillic, "ёйщыьэюя"},
    {"sr", "serbian", Script::latin, "ćčđšž"},
    {"sr", "serbian", Script::cyrillic, "ђјљњћџ"},
    {"sv", "swedish", Script::latin, "åäö"},
    {"ta", "tamil", Script::tamil},
    {"tr", "turkish", Script::latin, "ğıöşü"},
    {"yi", "yiddish", Script::hebrew},
    {"zh", nullptr, Script::other},
});

/// By position in `languages`.
using LanguageSet = std::bitset<languages.size()>;
inline constexpr std::size_t english = 0;

LanguageSet languages_written_in(Script script);
/// The languages of one script among `codes`, such as "de nl".
LanguageSet languages_named(std::string_view codes, Script script);

/// What the table of stop words says of a word.
struct Listing {
  LanguageSet stop_word_in;
  LanguageSet first_person_in;
};

class TextLanguages {
 public:
  /// `words` are those of `text`. Of a long text only the start is read.
  TextLanguages(std::string_view text, std::span<const Word> words);

  /// The languages of this script that fit best. Without any evidence, that is all of them.
  [[nodiscard]] LanguageSet likeliest(Script script) const;
  /// The languages of this script that cannot be ruled out.
  [[nodiscard]] LanguageSet possible(Script script) const;
  /// Whether there is enough evidence of the language to drop its stop words.
  [[nodiscard]] bool is_established(std::size_t language) const { return established_[language]; }
  /// Whether its Latin words are English, with no sign of another language.
  [[nodiscard]] bool is_plainly_english() const { return is_plainly_english_; }

  /// Whether it is written as a name is, such as Dan or EU.
  [[nodiscard]] bool is_name(const Word& word) const { return names_.contains(word.spelling); }
  /// A stop word of one language is a content word or a name in another, so it needs evidence of its
  /// language.
  [[nodiscard]] bool is_stop_word(const Word& word) const;
  /// Whether it is "I", "my" or the like.
  [[nodiscard]] bool is_first_person(const Word& word) const;

 private:
  struct Clue;
  [[nodiscard]] Listing listing_of(const Word& word) const;
  [[nodiscard]] Clue clue_from(const Word& word) const;
  static LanguageSet beyond_doubt(std::span<const Clue> clues);
  void weigh(std::vector<Clue> clues, Script script);

  std::set<std::string, std::less<>> names_;
  /// By spelling, for the words that were read.
  std::map<std::string, Listing> listings_;
  LanguageSet likeliest_;
  LanguageSet possible_;
  LanguageSet established_;
  bool is_plainly_english_ = false;
};

/// Tells the stop words of one text from its content words.
class StopWords {
 public:
  explicit StopWords(std::string_view text) : languages_(text, words_of(text)) {}

  /// `word` is as the text has it. Punctuation alone counts as a stop word.
  [[nodiscard]] bool contains(std::string_view word) const;

 private:
  TextLanguages languages_;
};

bool has_content_words(std::string_view text);

/// Whether the text says "I", "my" or the like, in its own language.
bool speaks_in_first_person(std::string_view text);

}  // namespace engine::memory

#include "memory/search/stems.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "memory/search/english.hpp"
#include "memory/search/snowball.hpp"

namespace engine::memory {
namespace {

constexpr std::size_t min_stem_letters = 2;
// In what looks like English, a stemmer that cuts "tomato" down to "tom" is the wrong one.
constexpr std::size_t min_guessed_stem_letters = 4;
constexpr std::size_t max_guessed_ending_letters = 2;

// In each list a longer affix comes before a shorter one that it holds.
constexpr std::string_view arabic_articles = "وبال وال بال كال فال ولل لل ال";
constexpr std::string_view arabic_particles = "و ب ل ف ك";
constexpr std::string_view arabic_endings =
    "اتها اتنا اتي تها تنا تهم ته تي تك ها نا هم ان ات ون ين يه ه ي ك";
constexpr std::string_view korean_endings =
    "었습니다 았습니다 했습니다 에서는 에서도 에게는 으로는 이에요 입니다 합니다 습니다 었어요 았어요 했어요 "
    "이었어 "
    "에서 에게 한테 으로 부터 까지 처럼 보다 이랑 하고 에는 에도 이야 이다 예요 어요 아요 해요 었어 았어 "
    "했어 었다 "
    "았다 했다 는다 하다 들이 들을 들은 은 는 이 가 을 를 에 의 도 만 로 와 과 랑 야 들 다";

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

std::size_t letters_in(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

std::string_view without_prefix(std::string_view word, std::string_view prefixes, std::size_t min_letters) {
  for (const std::string_view prefix : split(prefixes, ' ')) {
    if (word.starts_with(prefix) && letters_in(word.substr(prefix.size())) >= min_letters) {
      return word.substr(prefix.size());
    }
  }
  return word;
}

std::string_view without_ending(std::string_view word, std::string_view endings, std::size_t min_letters) {
  for (const std::string_view ending : split(endings, ' ')) {
    if (word.ends_with(ending) && letters_in(word) - letters_in(ending) >= min_letters) {
      return word.substr(0, word.size() - ending.size());
    }
  }
  return word;
}

/// Also joins the letters that writers use for one another: Arabic's forms of alef, teh and yeh, and the
/// Turkish i with and without its dot, which lower case cannot tell apart.
std::string folded(const std::string& stem) {
  if (is_ascii(stem)) {
    return stem;
  }
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> variants{
      {{"أ", "ا"}, {"إ", "ا"}, {"آ", "ا"}, {"ة", "ه"}, {"ى", "ي"}, {"ı", "i"}}};
  std::string plain;
  for (const Word& word : words_of(stem)) {
    for (const std::string_view letter : characters_of(word.text)) {
      const auto* variant = std::ranges::find(variants, letter, [](const auto& pair) { return pair.first; });
      plain += variant == variants.end() ? letter : variant->second;
    }
  }
  return plain;
}

/// Snowball takes only some prefixes off. A single letter may be a prefix or the word's own, so both count.
void add_arabic_stems(std::set<std::string>& stems, const std::string& word) {
  const std::string_view bare = without_prefix(word, arabic_articles, 2);
  stems.emplace(without_ending(bare, arabic_endings, 3));
  if (bare == word) {
    stems.emplace(without_ending(without_prefix(word, arabic_particles, 3), arabic_endings, 3));
  }
}

bool can_be_stemmed(const Word& word) {
  const Script script = script_of(word);
  return script != Script::other && script != Script::hangul && letters_in(word.text) >= min_stem_letters &&
         word.text.find_first_of("0123456789") == std::string::npos;
}

/// A word in plain English that is not English may be of any language.
LanguageSet languages_of(const Word& word, const TextLanguages& text, bool may_be_borrowed) {
  if (!can_be_stemmed(word)) {
    return {};
  }
  const Script script = script_of(word);
  if (script == Script::latin && text.is_plainly_english()) {
    return may_be_borrowed ? languages_written_in(script) : LanguageSet();
  }
  return text.is_stop_word(word) ? LanguageSet() : text.possible(script);
}

}  // namespace

LanguageSet languages_to_store(const Word& word, const TextLanguages& text) {
  return languages_of(word, text, !is_ascii(word.spelling));
}

LanguageSet languages_to_find(const Word& word, const TextLanguages& query) {
  // By itself, "Kind" is as likely to be German.
  return languages_of(word, query, !query.is_established(english) || !is_everyday_word(word.spelling));
}

std::set<std::string> stems_of(const Word& word, LanguageSet chosen, const TextLanguages& text) {
  if (chosen.none()) {
    return {};
  }
  const std::string whole = folded(word.text);
  std::set<std::string> stems{whole};
  const bool looks_english = script_of(word) == Script::latin && text.likeliest(Script::latin).count() == 1 &&
                             text.likeliest(Script::latin)[english];
  for (std::size_t language = 0; language < languages.size(); ++language) {
    if (!chosen[language] || languages[language].stemmer == nullptr) {
      continue;
    }
    std::string stem = folded(snowball_stem(languages[language].stemmer, word.spelling));
    const std::size_t kept = letters_in(stem);
    const bool is_rash = looks_english && kept < min_guessed_stem_letters &&
                         kept + max_guessed_ending_letters < letters_in(whole);
    if (kept >= min_stem_letters && !is_rash) {
      stems.insert(std::move(stem));
    }
  }
  if (script_of(word) == Script::arabic) {
    add_arabic_stems(stems, whole);
  }
  return stems;
}

std::string_view korean_stem(std::string_view word) {
  return without_ending(word, korean_endings, 1);
}

}  // namespace engine::memory

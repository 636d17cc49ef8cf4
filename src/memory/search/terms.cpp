#include "memory/search/terms.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "base/text.hpp"
#include "memory/search/english.hpp"
#include "memory/search/stems.hpp"

namespace engine::memory {
namespace {

namespace chrono = std::chrono;

constexpr std::size_t max_query_bytes = 4096;
constexpr std::size_t max_query_terms = 48;
/// Bounds the time that one text takes. Words past it are found by their spelling and their start.
constexpr std::size_t max_stemmings_per_text = 10'000;

// No word holds these signs, and the tokenizer takes them for letters.
constexpr std::string_view speaker_sign = "¶";
constexpr std::string_view day_sign = "§";
constexpr std::string_view stem_sign = "·";

/// The closing sign keeps the index's English stemmer from changing it.
std::string stem_term(std::string_view stem) {
  return fmt::format("{0}{1}{0}", stem_sign, stem);
}

bool is_one_character(std::string_view text) {
  return characters_of(text).size() == 1;
}

std::string day_term(Day day) {
  const chrono::year_month_day date(day);
  return fmt::format("{}{:04}{:02}{:02}", day_sign, static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

void add_alternative(std::string& expression, std::string_view word, bool as_prefix = false) {
  expression += fmt::format("{}\"{}\"{}", expression.empty() ? "" : " OR ", word, as_prefix ? "*" : "");
}

std::vector<std::string_view> pairs_of(const std::vector<std::string_view>& characters) {
  std::vector<std::string_view> pairs;
  for (std::size_t index = 1; index < characters.size(); ++index) {
    pairs.emplace_back(characters[index - 1].begin(), characters[index].end());
  }
  return pairs;
}

/// A word is near to those that share a stem with it. For languages without a stemmer, a long word is also
/// near to those that differ in its last letters.
Term spaced_term(const Word& asked, const TextLanguages& query) {
  const std::string& word = asked.text;
  Term term{.word = word};
  for (const std::string_view form : forms_of(word)) {
    add_alternative(term.exact, form);
  }
  const auto letters = characters_of(word);
  const bool is_latin = letters.size() == word.size();
  const std::size_t min_stem = is_latin ? 5 : 4;
  if (letters.size() > min_stem && word.find_first_of("0123456789") == std::string::npos) {
    const std::size_t kept = std::max(min_stem, letters.size() - 3);
    add_alternative(term.near, {letters.front().begin(), letters[kept].begin()}, true);
  }
  for (const std::string& stem : stems_of(asked, languages_to_find(asked, query), query)) {
    add_alternative(term.near, stem_term(stem));
  }
  return term;
}

/// A run of one or two characters is taken for a word. A longer one may hold words of either length.
void add_unspaced_terms(std::vector<Term>& terms, std::string_view run) {
  const auto add = [&](std::string_view piece, double weight) {
    terms.push_back({.word = std::string(piece), .weight = weight});
    add_alternative(terms.back().exact, piece);
  };
  const auto characters = characters_of(run);
  if (characters.size() <= 2) {
    add(run, 1);
    return;
  }
  const auto pairs = pairs_of(characters);
  for (std::size_t index = 0; index < characters.size(); ++index) {
    add(characters[index], 0.25);
    if (index < pairs.size()) {
      add(pairs[index], 1);
    }
  }
}

/// Pairs of syllables find a longer stem. A stem of one syllable, as in 집에 and 집을, has a term of its own.
void add_korean_terms(std::vector<Term>& terms, std::string_view word) {
  const std::string_view stem = korean_stem(word);
  if (!is_one_character(stem)) {
    add_unspaced_terms(terms, stem);
    return;
  }
  const auto syllables = characters_of(word);
  Term& term = terms.emplace_back(Term{.word = std::string(word)});
  add_alternative(term.exact, syllables.size() == 1 ? word : pairs_of(syllables).front());
  add_alternative(term.near, stem_term(stem));
}

/// Whole years and months are found by the start of the day's term.
void add_days(std::string& expression, Period period) {
  for (Day day = period.first; day <= period.last;) {
    const chrono::year_month_day date(day);
    const Day year_end = date.year() / 12 / 31;
    const Day month_end = date.year() / date.month() / chrono::last;
    const std::string term = day_term(day);
    if (day == Day(date.year() / 1 / 1) && year_end <= period.last) {
      add_alternative(expression, term.substr(0, term.size() - 4), true);
      day = year_end;
    } else if (date.day() == chrono::day(1) && month_end <= period.last) {
      add_alternative(expression, term.substr(0, term.size() - 2), true);
      day = month_end;
    } else {
      add_alternative(expression, term);
    }
    day += chrono::days(1);
  }
}

/// People often tell of something in the week after it happened.
Term date_term(const std::vector<Period>& periods) {
  Term term;
  for (const Period& period : periods) {
    add_days(term.exact, period);
    add_days(term.near, {period.last + chrono::days(1), period.last + chrono::weeks(1)});
  }
  return term;
}

std::string shortened(std::string_view query) {
  if (query.size() <= max_query_bytes) {
    return std::string(query);
  }
  return fmt::format("{} {}", head_of(query, max_query_bytes / 2), tail_of(query, max_query_bytes / 2));
}

std::vector<Term> terms_for(std::vector<Word> words, const TextLanguages& query, bool has_date) {
  const auto is_dropped = std::bind_front(&TextLanguages::is_stop_word, &query);
  if (has_date || !std::ranges::all_of(words, is_dropped)) {
    std::erase_if(words, is_dropped);
  }
  std::vector<Term> terms;
  for (const Word& word : words) {
    if (script_of(word) == Script::hangul) {
      add_korean_terms(terms, word.text);
    } else if (word.unspaced) {
      add_unspaced_terms(terms, word.text);
    } else {
      terms.push_back(spaced_term(word, query));
    }
  }
  std::set<std::string> seen;
  std::erase_if(terms, [&seen](const Term& term) { return !seen.insert(term.exact).second; });
  if (terms.size() > max_query_terms) {
    terms.erase(terms.begin() + max_query_terms / 2, terms.end() - max_query_terms / 2);
  }
  return terms;
}

/// Each is followed by a space.
std::string stem_terms(std::string_view text, const std::vector<Word>& words) {
  const TextLanguages found(text, words);
  std::map<std::string_view, std::string> by_spelling;
  std::size_t stemmings = 0;
  std::string terms;
  for (const Word& word : words) {
    if (stemmings >= max_stemmings_per_text) {
      break;
    }
    const auto [entry, is_new] = by_spelling.try_emplace(word.spelling);
    if (is_new) {
      const LanguageSet chosen = languages_to_store(word, found);
      stemmings += std::max<std::size_t>(chosen.count(), 1);
      for (const std::string& stem : stems_of(word, chosen, found)) {
        entry->second += stem_term(stem) + ' ';
      }
      if (script_of(word) == Script::hangul && is_one_character(korean_stem(word.text))) {
        entry->second = stem_term(korean_stem(word.text)) + ' ';
      }
    }
    terms += entry->second;
  }
  return terms;
}

}  // namespace

IndexedTerms indexed_terms(std::string_view text, std::string_view speaker, std::optional<Time> said_at) {
  return with_speaker_and_day(text_terms(text), speaker, said_at);
}

TextTerms text_terms(std::string_view text) {
  IndexedTerms terms;
  const auto add = [&](std::string_view term) {
    terms.text += term;
    terms.text += ' ';
  };
  const std::vector<Word> words = words_of(text);
  for (const Word& word : words) {
    if (!word.unspaced) {
      add(word.text);
      ++terms.length;
      continue;
    }
    const auto characters = characters_of(word.text);
    std::ranges::for_each(characters, add);
    std::ranges::for_each(pairs_of(characters), add);
    terms.length += characters.size();
  }
  return {std::move(terms), stem_terms(text, words)};
}

IndexedTerms with_speaker_and_day(const TextTerms& of_text, std::string_view speaker,
                                  std::optional<Time> said_at) {
  IndexedTerms terms = of_text.words;
  for (const Word& word : words_of(speaker)) {
    terms.text += fmt::format("{}{} ", speaker_sign, word.text);
  }
  if (said_at) {
    terms.text += day_term(chrono::floor<chrono::days>(*said_at)) + " ";
  }
  terms.text += of_text.stems;
  return terms;
}

QueryTerms query_terms(std::string_view query, Time now) {
  const std::string text = shortened(query);
  std::vector<Word> words = words_of(text);
  const TextLanguages found(text, words);
  QueryTerms terms{.periods = take_periods(words, found, chrono::floor<chrono::days>(now))};
  if (!terms.periods.empty()) {
    terms.date = date_term(terms.periods);
  }
  terms.words = terms_for(std::move(words), found, terms.date.has_value());
  return terms;
}

std::vector<Term> word_terms(std::string_view query) {
  const std::string text = shortened(query);
  const std::vector<Word> words = words_of(text);
  return terms_for(words, TextLanguages(text, words), /*has_date=*/false);
}

std::string speaker_expression(std::string_view word) {
  return fmt::format("\"{}{}\"", speaker_sign, word);
}

}  // namespace engine::memory

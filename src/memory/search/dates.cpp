#include "memory/search/dates.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "base/text.hpp"
#include "memory/search/date_phrases.hpp"

namespace engine::memory {
namespace {

namespace chrono = std::chrono;

constexpr int years_back = 5;
constexpr std::size_t max_periods = 20;
/// A shorter word for "today" or "yesterday", such as "ma" or "hier", means other things in other languages.
constexpr std::size_t min_unmistakable_bytes = 5;
constexpr std::size_t max_unspaced_phrase_bytes = 24;
constexpr std::string_view date_marks = "./-";

/// What may follow the digits of a day or a year, as in "8th", "1er" and "2024ko".
constexpr auto number_endings = std::to_array<std::string_view>(
    {"st", "nd", "rd", "th", "er", "o", "a", "e", "de", "te", "ste", "η", "ησ", "ko", "eko", "an", "ean"});

/// The words from some position on. Past the end they are empty.
struct Ahead {
  std::span<const Word> words;
  const TextLanguages& query;

  std::string_view operator[](std::size_t index) const {
    return index < words.size() ? std::string_view(words[index].text) : "";
  }

  [[nodiscard]] std::vector<DatePhrase> phrases(std::size_t index) const {
    return phrases_at(words.subspan(std::min(index, words.size())), query);
  }

  /// The languages in which the word at `index` is of this kind.
  [[nodiscard]] LanguageSet languages_where(std::size_t index, PhraseKind kind) const {
    LanguageSet found;
    for (const DatePhrase& phrase : phrases(index)) {
      if (phrase.kind == kind && (phrase.is_likely || phrase.language[english])) {
        found |= phrase.language;
      }
    }
    return found;
  }

  /// `index`, or the next if the word there is one such as "of".
  [[nodiscard]] std::size_t past_link(std::size_t index) const {
    return index + (std::ranges::count(phrases(index), PhraseKind::link, &DatePhrase::kind) > 0 ? 1 : 0);
  }
};

std::string_view without_date_ending(std::string_view word) {
  const std::size_t digits = std::min(word.find_first_not_of("0123456789"), word.size());
  return std::ranges::count(number_endings, word.substr(digits)) > 0 ? word.substr(0, digits) : word;
}

std::optional<int> year_of(std::string_view word) {
  return number_in(without_date_ending(word), 1900, 2199);
}

std::optional<int> day_of(std::string_view word) {
  return number_in(without_date_ending(word), 1, 31);
}

struct NamedDate {
  std::optional<int> year;
  std::optional<int> month;
  std::optional<int> day;
  std::size_t length = 0;
  /// The day and the month may be the other way round.
  bool is_ambiguous = false;
};

/// As 2026-05-08, 2026-05-08T10:00 or 2026-05.
std::optional<NamedDate> year_first_date(Ahead ahead) {
  const std::string_view day =
      ahead[2].find('t') == 2 && ahead[2].size() > 3 ? ahead[2].substr(0, 2) : ahead[2];
  const NamedDate date{year_of(ahead[0]), number_in(ahead[1], 1, 12), day_of(day), 3};
  if (!date.year || !date.month) {
    return std::nullopt;
  }
  if (date.day) {
    return date;
  }
  // "In 2024 5 people came" names no month.
  return date_marks.contains(ahead.words.front().followed_by)
             ? std::optional(NamedDate{date.year, date.month, std::nullopt, 2})
             : std::nullopt;
}

/// As POSIX reads a year of two digits.
int with_century(int year) {
  return year + (year < 69 ? 2000 : 1900);
}

/// As 21.01.2024, 1/21/2024, 21.01.24 or 01/2024. With full stops the day comes first everywhere.
std::optional<NamedDate> year_last_date(Ahead ahead) {
  const auto first = number_in(ahead[0], 1, 31);
  const char mark = ahead.words.front().followed_by;
  if (!first || !date_marks.contains(mark)) {
    return std::nullopt;
  }
  if (const auto year = year_of(ahead[1]); year && *first <= 12) {
    return NamedDate{year, first, std::nullopt, 2};
  }
  const auto second = number_in(ahead[1], 1, 31);
  if (!second || ahead.words[1].followed_by != mark || std::min(*first, *second) > 12) {
    return std::nullopt;
  }
  // A version such as 1.2.24 has no leading zeros, and an address such as 10.10.10.10 goes on.
  const bool goes_on = number_in(ahead[3], 0, 999) && ahead.words[2].followed_by == mark;
  const bool has_short_year =
      ahead[2].size() == 2 && !goes_on && (mark == '/' || (ahead[0].size() == 2 && ahead[1].size() == 2));
  const auto year = has_short_year ? number_in(ahead[2], 0, 99).transform(with_century) : year_of(ahead[2]);
  if (!year) {
    return std::nullopt;
  }
  return *second > 12 ? NamedDate{year, first, second, 3} : NamedDate{year, second, first, 3, mark != '.'};
}

std::optional<NamedDate> east_asian_date(Ahead ahead) {
  NamedDate date;
  const auto take = [&](std::optional<int> number, std::initializer_list<std::string_view> units) {
    const auto follows = [&](std::string_view unit) { return ahead[date.length + 1].starts_with(unit); };
    if (!number || std::ranges::none_of(units, follows)) {
      return std::optional<int>();
    }
    date.length += 2;
    return number;
  };
  date.year = take(year_of(ahead[0]), {"年", "년"});
  date.month = take(number_in(ahead[date.length], 1, 12), {"月", "월"});
  if (date.month) {
    date.day = take(day_of(ahead[date.length]), {"日", "号", "일"});
  }
  return date.length > 0 ? std::optional(date) : std::nullopt;
}

struct MonthName {
  int month = 0;
  std::size_t length = 0;
  /// The languages in which it is beyond doubt. An abbreviation such as "set" or "ago" never is.
  LanguageSet certain_in;
  bool is_inflected = true;
};

std::optional<MonthName> month_at(Ahead ahead, std::size_t index) {
  std::optional<MonthName> name;
  for (const DatePhrase& phrase : ahead.phrases(index)) {
    if (phrase.kind != PhraseKind::month && phrase.kind != PhraseKind::short_month) {
      continue;
    }
    const bool is_credible =
        phrase.is_likely || phrase.language[english] || !ahead.query.is_plainly_english();
    // "Set 2024 goals" is not about September.
    if (phrase.kind == PhraseKind::short_month && !is_credible) {
      continue;
    }
    name = name.value_or(MonthName{phrase.value, phrase.length});
    if (phrase.kind == PhraseKind::month && phrase.value == name->month && is_credible) {
      name->certain_in |= phrase.language;
    }
    name->is_inflected = name->is_inflected && phrase.is_inflected;
  }
  return name;
}

/// A month's name with a day, a year or both, in any order that a language has. "May" and "2000" alone are
/// dates only beside a word such as "in".
std::optional<NamedDate> worded_date(Ahead all, std::size_t start) {
  const Ahead ahead{all.words.subspan(start), all.query};
  const auto languages_that_mark = [&](std::size_t length) {
    const LanguageSet after = ahead.languages_where(length, PhraseKind::after);
    return start > 0 ? after | all.languages_where(start - 1, PhraseKind::before) : after;
  };
  NamedDate date;
  const auto take = [&](std::optional<int>& part, std::optional<int> (*read)(std::string_view)) {
    const std::size_t index = date.length > 0 ? ahead.past_link(date.length) : 0;
    if (const auto number = read(ahead[index]); number && !part) {
      part = number;
      date.length = index + 1;
    }
  };
  take(date.year, year_of);
  if (!date.year) {
    take(date.day, day_of);
  }
  const std::size_t month_index = date.length > 0 ? ahead.past_link(date.length) : 0;
  const auto name = month_at(ahead, month_index);
  if (!name || (date.year && name->certain_in.none())) {
    const bool is_year = date.year && languages_that_mark(1).any();
    return is_year ? std::optional(date) : std::nullopt;
  }
  date.month = name->month;
  date.length = month_index + name->length;
  take(date.day, day_of);
  take(date.year, year_of);
  const bool is_date = date.year || (name->certain_in.any() && (date.day || name->is_inflected)) ||
                       (name->certain_in & languages_that_mark(date.length)).any();
  return is_date ? std::optional(date) : std::nullopt;
}

std::optional<NamedDate> named_date(Ahead all, std::size_t index) {
  const Ahead ahead{all.words.subspan(index), all.query};
  if (index > 0 && all.words[index - 1].followed_by == '.' && number_in(all[index - 1], 0, 999) &&
      ahead.words.front().followed_by == '.') {
    // This is the middle of an address or a version.
    return std::nullopt;
  }
  for (const auto read : {east_asian_date, year_first_date, year_last_date}) {
    if (const auto date = read(ahead)) {
      return date;
    }
  }
  return worded_date(all, index);
}

Period whole_month(chrono::year_month month) {
  return {Day(month / 1), Day(month / chrono::last)};
}

Period whole_year(chrono::year year) {
  return {Day(year / 1 / 1), Day(year / 12 / 31)};
}

void add_periods(std::vector<Period>& periods, const NamedDate& date, Day today) {
  const int this_year = static_cast<int>(chrono::year_month_day(today).year());
  for (int year = date.year.value_or(this_year - years_back + 1); year <= date.year.value_or(this_year);
       ++year) {
    if (!date.month) {
      periods.push_back(whole_year(chrono::year(year)));
    } else if (!date.day) {
      periods.push_back(whole_month(chrono::year(year) / *date.month));
    } else if (const auto day = chrono::year(year) / *date.month / *date.day; day.ok()) {
      periods.push_back({Day(day), Day(day)});
    }
  }
  if (date.is_ambiguous && date.day != date.month) {
    const auto swapped = chrono::year(date.year.value()) / date.day.value() / date.month.value();
    if (swapped.ok()) {
      periods.push_back({Day(swapped), Day(swapped)});
    }
  }
}

Day latest(chrono::weekday weekday, Day until) {
  return until - (chrono::weekday(until) - weekday);
}

/// Nothing if the phrase does not count from today.
std::optional<Period> counted_back(const DatePhrase& phrase, Day today) {
  const chrono::year_month_day date(today);
  switch (phrase.kind) {
    case PhraseKind::days:
      return Period{today - chrono::days(phrase.value), today - chrono::days(phrase.value)};
    case PhraseKind::weeks: {
      const Day monday = latest(chrono::Monday, today) - chrono::weeks(phrase.value);
      return Period{monday, monday + chrono::days(6)};
    }
    case PhraseKind::months:
      return whole_month(date.year() / date.month() - chrono::months(phrase.value));
    case PhraseKind::years:
      return whole_year(date.year() - chrono::years(phrase.value));
    case PhraseKind::weekday: {
      const Day day = latest(chrono::weekday(phrase.value), today - chrono::days(1));
      return Period{day, day};
    }
    default:
      return std::nullopt;
  }
}

struct RelativeDate {
  Period period;
  std::size_t length;
};

std::optional<RelativeDate> relative_date(Ahead ahead, Day today) {
  for (const DatePhrase& phrase : ahead.phrases(0)) {
    const auto period = counted_back(phrase, today);
    // Danas is a name, as well as the Serbian for "today".
    const bool is_unmistakable = phrase.length > 1 || (ahead[0].size() >= min_unmistakable_bytes &&
                                                       !ahead.query.is_name(ahead.words.front()));
    if (period && (phrase.is_likely || is_unmistakable)) {
      return RelativeDate{*period, phrase.length};
    }
  }
  return std::nullopt;
}

/// Such a run holds other words beside a date's.
bool is_long_run(const Word& word) {
  return word.unspaced && script_of(word) != Script::hangul;
}

/// Chinese and Japanese have these anywhere in a run.
void add_dates_within(std::vector<Period>& periods, const Word& run, const TextLanguages& query, Day today) {
  for (const std::string_view character : characters_of(run.text)) {
    const std::string_view rest(character.begin(), std::string_view(run.text).end());
    const std::array word{
        Word{.text = std::string(head_of(rest, max_unspaced_phrase_bytes)), .unspaced = true}};
    if (const auto date = relative_date({word, query}, today); date && periods.size() < max_periods) {
      periods.push_back(date->period);
    }
  }
}

}  // namespace

std::vector<Period> take_periods(std::vector<Word>& words, const TextLanguages& query, Day today) {
  std::vector<Period> periods;
  for (std::size_t index = 0; index < words.size() && periods.size() < max_periods;) {
    if (is_long_run(words[index])) {
      add_dates_within(periods, words[index++], query, today);
    } else if (const auto relative = relative_date({std::span(words).subspan(index), query}, today)) {
      periods.push_back(relative->period);
      const auto first = words.begin() + static_cast<std::ptrdiff_t>(index);
      const auto end = first + static_cast<std::ptrdiff_t>(relative->length);
      words.erase(first, is_long_run(end[-1]) ? end - 1 : end);
    } else if (const auto named = named_date({words, query}, index)) {
      add_periods(periods, *named, today);
      index += named->length;
    } else {
      ++index;
    }
  }
  return periods;
}

}  // namespace engine::memory

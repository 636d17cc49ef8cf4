#include "memory/search/dates.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "base/text.hpp"

namespace engine::memory {
namespace {

namespace chrono = std::chrono;

constexpr int years_back = 5;
constexpr std::size_t max_periods = 20;

/// The words from some position on. Past the end they are empty.
struct Ahead {
  std::span<const Word> words;

  std::string_view operator[](std::size_t index) const {
    return index < words.size() ? std::string_view(words[index].text) : "";
  }
};

/// The position of `word` among `names`, counted from 1. A name of more than `min_prefix` letters may be cut
/// down to that many.
std::optional<int> position_in(std::initializer_list<std::string_view> names, std::string_view word,
                               std::size_t min_prefix = std::string_view::npos) {
  const auto* found = std::ranges::find_if(names, [&](std::string_view name) {
    return name == word || (word.size() >= min_prefix && name.starts_with(word));
  });
  return found == names.end() ? std::nullopt : std::optional(static_cast<int>(found - names.begin()) + 1);
}

std::optional<int> number_in(std::string_view word, int min, int max) {
  const auto number = parse_integer(word);
  return number && *number >= min && *number <= max ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

std::optional<int> year_of(std::string_view word) {
  return number_in(word, 1900, 2199);
}

std::optional<int> month_of(std::string_view word) {
  return position_in({"january", "february", "march", "april", "may", "june", "july", "august", "september",
                      "october", "november", "december"},
                     word, 3);
}

std::optional<int> day_of(std::string_view word) {
  if (word.size() > 2 && position_in({"st", "nd", "rd", "th"}, word.substr(word.size() - 2))) {
    word.remove_suffix(2);
  }
  return number_in(word, 1, 31);
}

struct NamedDate {
  std::optional<int> year;
  std::optional<int> month;
  std::optional<int> day;
  std::size_t length = 0;
};

std::optional<NamedDate> numeric_date(Ahead ahead) {
  const NamedDate date{year_of(ahead[0]), number_in(ahead[1], 1, 12), day_of(ahead[2]), 3};
  if (!date.year || !date.month) {
    return std::nullopt;
  }
  return date.day ? date : NamedDate{date.year, date.month, std::nullopt, 2};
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

/// "May" and "2000" are dates only beside a number or after a word such as "in".
std::optional<NamedDate> english_date(Ahead ahead, std::string_view before) {
  NamedDate date;
  const auto take = [&](std::optional<int> (*read)(std::string_view)) {
    const std::size_t filler = date.length > 0 && ahead[date.length] == "of" ? 1 : 0;
    const auto number = read(ahead[date.length + filler]);
    date.length += number ? filler + 1 : 0;
    return number;
  };
  date.day = take(day_of);
  date.month = take(month_of);
  if (date.day && !date.month) {
    return std::nullopt;
  }
  if (date.month && !date.day) {
    date.day = take(day_of);
  }
  date.year = take(year_of);
  const bool introduced =
      position_in({"in", "during", "of", "since", "last", "this", "early", "mid", "late"}, before)
          .has_value();
  return date.length > 1 || (date.length == 1 && introduced) ? std::optional(date) : std::nullopt;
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
}

Day latest(chrono::weekday weekday, Day until) {
  return until - (chrono::weekday(until) - weekday);
}

/// The day, week, month or year that lies `count` of them back.
std::optional<Period> counted_back(std::string_view unit, int count, Day today) {
  const chrono::year_month_day date(today);
  if (unit.ends_with('s')) {
    unit.remove_suffix(1);
  }
  if (unit == "day") {
    return Period{today - chrono::days(count), today - chrono::days(count)};
  }
  if (unit == "week") {
    const Day monday = latest(chrono::Monday, today) - chrono::weeks(count);
    return Period{monday, monday + chrono::days(6)};
  }
  if (unit == "month") {
    return whole_month(date.year() / date.month() - chrono::months(count));
  }
  return unit == "year" ? std::optional(whole_year(date.year() - chrono::years(count))) : std::nullopt;
}

struct RelativeDate {
  Period period;
  std::size_t length;
};

std::optional<RelativeDate> relative_date(Ahead ahead, Day today) {
  const auto spanning = [](std::size_t length, std::optional<Period> period) {
    return period ? std::optional(RelativeDate{*period, length}) : std::nullopt;
  };
  if (const auto nth = position_in({"today", "yesterday"}, ahead[0])) {
    return spanning(1, counted_back("day", *nth - 1, today));
  }
  const auto weekday =
      position_in({"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}, ahead[1]);
  if (weekday && ahead[0] == "last") {
    const Day day = latest(chrono::weekday(*weekday), today - chrono::days(1));
    return RelativeDate{{day, day}, 2};
  }
  if (const auto nth = position_in({"this", "last"}, ahead[0])) {
    return spanning(2, counted_back(ahead[1], *nth - 1, today));
  }
  if (ahead[2] != "ago") {
    return std::nullopt;
  }
  const auto spelled =
      position_in({"one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"},
                  ahead[0] == "a" ? "one" : ahead[0]);
  const auto count = spelled ? spelled : number_in(ahead[0], 1, 999);
  return count ? spanning(3, counted_back(ahead[1], *count, today)) : std::nullopt;
}

/// Chinese and Japanese have these inside a longer run.
void add_unspaced_relative_dates(std::vector<Period>& periods, std::string_view run, Day today) {
  struct Phrase {
    std::string_view text;
    std::string_view unit;
    int count;
  };
  constexpr std::array<Phrase, 10> phrases{{{"今天", "day", 0},
                                            {"今日", "day", 0},
                                            {"昨天", "day", 1},
                                            {"昨日", "day", 1},
                                            {"上周", "week", 1},
                                            {"先週", "week", 1},
                                            {"上个月", "month", 1},
                                            {"先月", "month", 1},
                                            {"去年", "year", 1},
                                            {"昨年", "year", 1}}};
  for (const Phrase& phrase : phrases) {
    if (run.contains(phrase.text)) {
      periods.push_back(counted_back(phrase.unit, phrase.count, today).value());
    }
  }
}

std::optional<NamedDate> named_date(Ahead ahead, std::string_view before) {
  if (const auto date = east_asian_date(ahead)) {
    return date;
  }
  const auto date = numeric_date(ahead);
  return date ? date : english_date(ahead, before);
}

}  // namespace

std::vector<Period> take_periods(std::vector<Word>& words, Day today) {
  std::vector<Period> periods;
  for (std::size_t index = 0; index < words.size() && periods.size() < max_periods;) {
    const Ahead ahead{std::span(words).subspan(index)};
    if (const auto relative = relative_date(ahead, today)) {
      periods.push_back(relative->period);
      const auto first = words.begin() + static_cast<std::ptrdiff_t>(index);
      words.erase(first, first + static_cast<std::ptrdiff_t>(relative->length));
    } else if (const auto named = named_date(ahead, index > 0 ? Ahead{words}[index - 1] : "")) {
      add_periods(periods, *named, today);
      index += named->length;
    } else {
      add_unspaced_relative_dates(periods, words[index++].text, today);
    }
  }
  return periods;
}

}  // namespace engine::memory

#include "base/clock.hpp"

#include <fmt/format.h>

#include "base/regex.hpp"
#include "base/text.hpp"

namespace engine {

namespace chrono = std::chrono;

Time Clock::now() const {
  return chrono::floor<chrono::microseconds>(chrono::system_clock::now());
}

std::string to_iso(Time time) {
  const auto midnight = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(midnight);
  const chrono::hh_mm_ss clock(chrono::floor<chrono::milliseconds>(time - midnight));
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count(),
                     clock.subseconds().count());
}

std::optional<Time> parse_iso(std::string_view text) {
  static const RE2 iso(R"((\d{4})-(\d\d)-(\d\d))"
                       R"((?:[Tt ]([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:\.(\d{1,6})\d*)?)?)"
                       R"((?:[Zz]|([+-])([01]\d|2[0-3])(?::?([0-5]\d))?)?)?)");
  int year = 0;
  unsigned month = 0;
  unsigned day = 0;
  std::string hour, minute, second, fraction, sign, offset_hour, offset_minute;
  if (!RE2::FullMatch(for_re2(text), iso, &year, &month, &day, &hour, &minute, &second, &fraction, &sign,
                      &offset_hour, &offset_minute)) {
    return std::nullopt;
  }
  const auto date = chrono::year(year) / chrono::month(month) / chrono::day(day);
  if (!date.ok()) {
    return std::nullopt;
  }
  const auto number = [](const std::string& digits) { return parse_integer(digits).value_or(0); };
  fraction.resize(6, '0');
  const Time local = chrono::sys_days(date) + chrono::hours(number(hour)) + chrono::minutes(number(minute)) +
                     chrono::seconds(number(second)) + chrono::microseconds(number(fraction));
  const auto offset = chrono::hours(number(offset_hour)) + chrono::minutes(number(offset_minute));
  return sign == "-" ? local + offset : local - offset;
}

}  // namespace engine

#include "documents/extractor/office/number_format.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>

#include <fmt/format.h>

#include "documents/extractor/strings.hpp"

namespace engine::documents::extractor {
namespace {

constexpr std::int64_t milliseconds_per_day = 86'400'000;
/// The day after 9999-12-31.
constexpr double end_of_dates = 2'958'466;

/// A code's section for positive numbers, taken apart.
struct Section {
  /// What has a meaning, such as 0 or y, in lower case.
  std::string symbols;
  /// What is printed as it stands.
  std::string literals;
  /// Both, in order.
  std::string pattern;
  bool is_elapsed = false;

  void add_literal(std::string_view text) {
    literals += text;
    pattern += text;
  }

  void add_bracket(std::string_view content) {
    if (content.starts_with('$')) {
      add_literal(content.substr(1, content.find('-') - 1));
    } else if (!content.empty() && content.find_first_not_of("hmsHMS") == npos) {
      is_elapsed = true;
    }
  }
};

Section first_section_of(std::string_view code) {
  Section section;
  const auto take = [&](std::size_t size, std::size_t skipped = 0) {
    const std::string_view taken = code.substr(0, size);
    code.remove_prefix(std::min(taken.size() + skipped, code.size()));
    return taken;
  };
  while (!code.empty() && code.front() != ';') {
    const std::string_view next = take(1);
    const auto symbol = static_cast<char>(std::tolower(static_cast<unsigned char>(next.front())));
    if (symbol == '"') {
      section.add_literal(take(code.find('"'), 1));
    } else if (symbol == '[') {
      section.add_bracket(take(code.find(']'), 1));
    } else if (symbol == '\\') {
      section.add_literal(take(1));
    } else if (symbol == '_' || symbol == '*') {
      // These pad with the next character, which may have several bytes.
      take(1);
      while (!code.empty() && (static_cast<unsigned char>(code.front()) & 0xC0U) == 0x80U) {
        take(1);
      }
    } else if (symbol == 'g' && folded(code.substr(0, 6)) == "eneral") {
      section.symbols += '#';
      take(6);
    } else if (std::string_view("0#?.,%e/@ymdhs").contains(symbol)) {
      section.symbols += symbol;
      section.pattern += symbol;
    } else {
      section.add_literal(next);
    }
  }
  return section;
}

/// Spreadsheets keep 15 digits. More would show the noise of binary fractions.
std::string plain(double value) {
  return fmt::format("{:.15g}", value);
}

std::string clock_time(std::int64_t milliseconds) {
  const std::int64_t seconds = milliseconds / 1000;
  return fmt::format("{:02}:{:02}:{:02}{}", seconds / 3600, seconds / 60 % 60, seconds % 60,
                     milliseconds % 1000 == 0 ? "" : fmt::format(".{:03}", milliseconds % 1000));
}

std::string date_of(std::int64_t milliseconds, bool counts_from_1904) {
  using namespace std::chrono;
  const std::int64_t serial = milliseconds / milliseconds_per_day;
  // The 1900 system counts a 29 February in that year, which had none.
  const sys_days epoch = counts_from_1904 ? 1904y / 1 / 1 : 1899y / 12 / (serial <= 60 ? 31 : 30);
  const year_month_day date(epoch + days(serial));
  const std::int64_t time = milliseconds % milliseconds_per_day;
  return fmt::format("{:04}-{:02}-{:02}{}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     time == 0 ? "" : " " + clock_time(time));
}

std::string filled(std::string pattern, std::string digits) {
  for (auto place = pattern.rbegin(); place != pattern.rend() && !digits.empty(); ++place) {
    if (*place == '0') {
      *place = digits.back();
      digits.pop_back();
    }
  }
  return pattern.insert(std::min(pattern.find_first_of("0123456789"), pattern.size()), digits);
}

}  // namespace

NumberFormat::NumberFormat(std::string_view code) {
  Section section = first_section_of(code);
  const std::string& symbols = section.symbols;
  const auto has_any = [&](const char* wanted) { return symbols.find_first_of(wanted) != npos; };
  const bool has_digits = has_any("0#?");
  if (section.is_elapsed) {
    kind_ = Kind::duration;
  } else if (has_any("yd") || (has_any("m") && !has_any("hs") && !has_digits)) {
    kind_ = Kind::date;
  } else if (has_any("h") || (has_any("m") && has_any("s"))) {
    kind_ = Kind::time;
  } else if (has_any("%")) {
    kind_ = Kind::percentage;
  } else if (symbols.size() > 1 && symbols.find_first_not_of('0') == npos &&
             !section.literals.contains('0')) {
    kind_ = Kind::digits;
    detail_ = section.pattern;
  } else if (has_digits && !symbols.ends_with(',') && !symbols.contains(",.")) {
    // Such a comma scales what is shown to thousands, so that its unit would not fit the stored number.
    std::erase_if(section.literals, [](char byte) { return std::string_view("()+-").contains(byte); });
    detail_ = trimmed(section.literals);
  }
}

NumberFormat NumberFormat::built_in(std::int32_t id) {
  const auto is_between = [id](std::int32_t first, std::int32_t last) { return id >= first && id <= last; };
  if (is_between(9, 10) || is_between(67, 68)) {
    return NumberFormat("0%");
  }
  if (id == 46 || id == 79) {
    return NumberFormat("[h]");
  }
  if (is_between(18, 21) || is_between(32, 33) || is_between(45, 47) || is_between(75, 76)) {
    return NumberFormat("h");
  }
  const bool is_date = is_between(14, 22) || is_between(27, 36) || is_between(50, 58) || is_between(71, 81);
  return NumberFormat(is_date ? "d" : "");
}

std::string NumberFormat::apply(std::string_view stored, bool counts_from_1904) const {
  double value = 0;
  stored = trimmed(stored);
  if (const auto [end, error] = std::from_chars(stored.begin(), stored.end(), value);
      error != std::errc() || end != stored.end()) {
    return std::string(stored);
  }
  const bool is_natural = stored.find_first_not_of("0123456789") == npos;
  std::string number = is_natural ? std::string(stored) : plain(value);
  const bool is_in_calendar = std::abs(value) < end_of_dates;
  const std::int64_t milliseconds = is_in_calendar ? std::llround(std::abs(value) * milliseconds_per_day) : 0;
  switch (kind_) {
    case Kind::number:
      return detail_.empty() ? number : fmt::format("{} {}", number, detail_);
    case Kind::percentage:
      return plain(value * 100) + "%";
    case Kind::digits:
      return is_natural ? filled(detail_, number) : number;
    case Kind::duration:
      return is_in_calendar ? (value < 0 ? "-" : "") + clock_time(milliseconds) : number;
    case Kind::date:
    case Kind::time:
      if (!is_in_calendar || value < 0) {
        return number;
      }
      const bool has_day = value >= 1 || (kind_ == Kind::date && counts_from_1904);
      return has_day ? date_of(milliseconds, counts_from_1904) : clock_time(milliseconds);
  }
  return number;
}

}  // namespace engine::documents::extractor

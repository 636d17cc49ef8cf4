#pragma once

#include <chrono>
#include <vector>

#include "memory/search/words.hpp"

namespace engine::memory {

class TextLanguages;

using Day = std::chrono::sys_days;

/// Both days are included.
struct Period {
  Day first;
  Day last;

  bool operator==(const Period&) const = default;
};

/// The periods that a query names, in UTC: dates, months and years, in words or as 2026-05-08, 8.5.2026 or
/// 2026年5月8日, and words such as "yesterday", "letzte Woche" and "3 days ago". A date without a year means
/// that date in each of the last five years. Words that count from today are removed from `words`, since an
/// old message meant other days by them.
std::vector<Period> take_periods(std::vector<Word>& words, const TextLanguages& query, Day today);

}  // namespace engine::memory

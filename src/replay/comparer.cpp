#include "replay/comparer.hpp"

#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/regex.hpp"
#include "base/text.hpp"

namespace engine::replay {
namespace {

constexpr std::size_t max_shown_bytes = 300;
constexpr std::size_t shown_before_difference = 100;

constexpr std::string_view month = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)";
constexpr std::string_view weekday = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)";
constexpr std::string_view time_of_day =
    R"(\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?: [AP]M)?(?:Z| ?[+-]\d\d:?\d\d)?)";

/// Patterns for the days around the task's turns and today, in any time zone: as dates, and as seconds since
/// 1970. Other dates are data.
std::set<std::string> days_of_runs(const Recording& recording, Time now) {
  constexpr std::int64_t microseconds_in_last_five_digits = 100'000'000'000;
  std::vector<Time> times{now};
  for (const RecordedTurn& turn : recording.turns) {
    times.push_back(parse_iso(turn.started_at).value_or(now));
  }
  std::set<std::string> days;
  for (const Time time : times) {
    for (const int offset : {-1, 0, 1}) {
      const Time moment = time + std::chrono::days(offset);
      const std::string text = to_iso(moment);
      days.insert(text.substr(0, text.find('T')));
      days.insert(fmt::format(R"(\b{}\d{{5}}(?:\d{{3}})*(?:\.\d+)?\b)",
                              to_microseconds(moment) / microseconds_in_last_five_digits));
    }
  }
  return days;
}

std::string pattern_for(const Recording& recording, Time now) {
  const std::vector<std::string> patterns{
      // As `date` prints it, as mail and HTTP do, and as `ls -l` does.
      fmt::format(R"(\b{} {} +\d\d? {}(?: [A-Z]{{3,5}})? \d{{4}})", weekday, month, time_of_day),
      fmt::format(R"(\b{},? \d\d? {} \d{{4}} {})", weekday, month, time_of_day),
      fmt::format(R"(\b{} +\d\d? {})", month, time_of_day),
      fmt::format("(?:{})(?:[T ]{})?", fmt::join(days_of_runs(recording, now), "|"), time_of_day),
      // Without its seconds, a time is more often data, such as an opening hour.
      R"(\b\d\d:\d\d:\d\d(?:[.,]\d+)?\b)",
      R"(\b(?:\d+m)?\d+(?:\.\d+)? ?(?:s|ms|us|ns|seconds)\b)",
      R"(\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b)",
      R"(\btmp\.\w{10}\b)",
      // A mask, and the word that stands for one in a replay.
      R"(\[REDACTED:[a-z0-9_-]+\]|REDACTED)",
  };
  return fmt::to_string(fmt::join(patterns, "|"));
}

std::string_view without_final_breaks(std::string_view text) {
  return text.substr(0, text.find_last_not_of('\n') + 1);
}

std::string excerpt(const std::vector<std::string_view>& lines, std::size_t index, std::size_t skipped) {
  if (index >= lines.size() || (lines.size() == 1 && lines.front().empty())) {
    return "(nothing)";
  }
  const std::string_view line = lines[index];
  const std::string_view rest = tail_of(line, line.size() - std::min(skipped, line.size()));
  return fmt::format("{}{}{}", skipped > 0 ? "..." : "", head_of(rest, max_shown_bytes),
                     rest.size() > max_shown_bytes ? "..." : "");
}

}  // namespace

Comparer::Comparer(const Recording& recording, const Scratch& scratch, Time now)
    : scratch_(scratch), varying_(std::make_shared<RE2>(pattern_for(recording, now))) {}

bool Comparer::is_same(std::string_view recorded, std::string_view replayed) const {
  return steady_part(recorded) == steady_part(replayed);
}

std::string Comparer::contrast(std::string_view recorded, std::string_view replayed) const {
  const std::string moved = scratch_.moved_out(std::string(replayed));
  const std::vector<std::string_view> before = split(without_final_breaks(recorded), '\n');
  const std::vector<std::string_view> now = split(without_final_breaks(moved), '\n');
  const auto [left, right] = std::ranges::mismatch(before, now, std::bind_front(&Comparer::is_same, this));
  const auto index = static_cast<std::size_t>(left - before.begin());
  std::size_t skipped = 0;
  if (left != before.end() && right != now.end()) {
    const auto common = static_cast<std::size_t>(std::ranges::mismatch(*left, *right).in1 - left->begin());
    skipped = common < max_shown_bytes - shown_before_difference ? 0 : common - shown_before_difference;
  }
  const std::string place = index > 0 ? fmt::format("  in line {}\n", index + 1) : "";
  return fmt::format("{}  recorded: {}\n  now:      {}", place, excerpt(before, index, skipped),
                     excerpt(now, index, skipped));
}

std::string Comparer::steady_part(std::string_view text) const {
  std::string steady = scratch_.moved_out(std::string(without_final_breaks(text)));
  RE2::GlobalReplace(&steady, *varying_, "*");
  return steady;
}

}  // namespace engine::replay

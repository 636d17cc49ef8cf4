#include "builtins/web/search_pace.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace engine::builtins {
namespace {

using Steady = std::chrono::steady_clock;

constexpr double max_wait_seconds = 10;
/// The interval is stretched a little, because network latency varies.
constexpr double margin = 1.1;

/// Brave's headers list one number for each window, the second's first and then the month's.
std::optional<double> number_in(const net::HttpHeaders& headers, std::string_view name, std::size_t window) {
  const std::vector<std::string_view> numbers = split(net::header_value(headers, name), ',');
  return window < numbers.size() ? parse_number(trim(numbers[window])) : std::nullopt;
}

Duration from_seconds(double seconds) {
  return std::chrono::ceil<Duration>(std::chrono::duration<double>(seconds));
}

}  // namespace

Async<> SearchPace::wait_for_turn(std::stop_token stop) {
  for (auto now = Steady::now(); now < next_turn_ && !stop.stop_requested(); now = Steady::now()) {
    co_await sleep_for(std::chrono::ceil<Duration>(next_turn_ - now), stop);
  }
  next_turn_ = std::max(next_turn_, Steady::now() + interval_);
}

bool SearchPace::slow_down(const net::HttpHeaders& headers) {
  // A plan without a monthly quota gives 0 for that limit, and for what remains of it.
  const bool has_spent_quota =
      number_in(headers, "x-ratelimit-remaining", 1) == 0 && number_in(headers, "x-ratelimit-limit", 1) != 0;
  const double seconds =
      number_in(headers, "retry-after", 0).value_or(number_in(headers, "x-ratelimit-reset", 0).value_or(1));
  if (has_spent_quota || seconds < 0 || seconds > max_wait_seconds) {
    return false;
  }
  interval_ = from_seconds(margin / std::max(1.0, number_in(headers, "x-ratelimit-limit", 0).value_or(1)));
  next_turn_ = std::max(next_turn_, Steady::now() + from_seconds(seconds));
  return true;
}

}  // namespace engine::builtins

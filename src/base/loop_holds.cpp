#include "base/loop_holds.hpp"

#include <algorithm>
#include <ctime>
#include <utility>

namespace engine {
namespace {

std::chrono::nanoseconds thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

LoopHolds& LoopHolds::of_this_thread() {
  thread_local LoopHolds holds;
  return holds;
}

void LoopHolds::start() {
  cpu_time_ = thread_cpu_time();
}

void LoopHolds::end_hold() {
  const auto began = std::exchange(cpu_time_, thread_cpu_time());
  add(cpu_time_ - began, std::chrono::steady_clock::now());
}

void LoopHolds::add(Seconds hold, Instant now) {
  ++counts_.at(static_cast<std::size_t>(std::ranges::lower_bound(bounds, hold.count()) - bounds.begin()));
  total_ += hold;
  longest_ = std::max(longest_, hold);
  const auto second = std::chrono::floor<std::chrono::seconds>(now.time_since_epoch());
  Peak& peak = peaks_.at(static_cast<std::size_t>(second.count()) % peaks_.size());
  peak = {second, peak.second == second ? std::max(peak.longest, hold) : hold};
}

LoopHolds::Seconds LoopHolds::longest_in_last_minute(Instant now) const {
  Seconds longest{};
  for (const Peak& peak : peaks_) {
    if (now.time_since_epoch() - peak.second < std::chrono::minutes(1)) {
      longest = std::max(longest, peak.longest);
    }
  }
  return longest;
}

LoopHolds::Seconds LoopHolds::take_longest() {
  return std::exchange(longest_, {});
}

}  // namespace engine

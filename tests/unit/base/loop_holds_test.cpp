#include "base/loop_holds.hpp"

#include <ctime>

#include <gtest/gtest.h>

#include "base/event_loop.hpp"

namespace engine {
namespace {

using namespace std::chrono_literals;

Async<> use_cpu_for(Duration duration) {
  const std::clock_t end = std::clock() + (duration.count() * CLOCKS_PER_SEC / 1000);
  while (std::clock() < end) {
  }
  co_return;
}

Async<> hold_twice_in_one_round() {
  std::vector<Async<>> jobs;
  jobs.push_back(use_cpu_for(10ms));
  jobs.push_back(use_cpu_for(10ms));
  co_await run_together(std::move(jobs));
  co_await sleep_for(1ms);
}

TEST(LoopHolds, AllThatRunsBetweenTwoLooksAtTheSocketsIsOneHold) {
  EventLoop loop;
  LoopHolds& holds = LoopHolds::of_this_thread();
  loop.run(sleep_for(1ms));
  holds.take_longest();
  loop.run(hold_twice_in_one_round());
  EXPECT_GT(holds.take_longest(), 15ms);
  EXPECT_EQ(holds.take_longest(), 0ms);
}

TEST(LoopHolds, AHoldIsCountedAndRememberedForAMinute) {
  LoopHolds holds;
  const LoopHolds::Instant start(1h);
  holds.add(30ms, start);
  holds.add(2ms, start + 30s);
  EXPECT_EQ(holds.longest_in_last_minute(start + 59s), LoopHolds::Seconds(30ms));
  EXPECT_EQ(holds.longest_in_last_minute(start + 60s), LoopHolds::Seconds(2ms));
  holds.add(1ms, start + 120s);
  EXPECT_EQ(holds.longest_in_last_minute(start + 120s), LoopHolds::Seconds(1ms));
  EXPECT_EQ(holds.counts(), (std::array<std::uint64_t, 10>{1, 1, 0, 0, 1}));
}

}  // namespace
}  // namespace engine

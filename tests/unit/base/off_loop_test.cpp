#include "base/off_loop.hpp"

#include <latch>
#include <thread>

#include <gtest/gtest.h>

#include "base/event_loop.hpp"
#include "base/json.hpp"

namespace engine {
namespace {

TEST(OffLoop, OnlyALargeInputGoesToAWorker) {
  EventLoop loop;
  const auto thread = [] { return std::this_thread::get_id(); };
  EXPECT_EQ(loop.run(off_loop(large_input_bytes - 1, thread)), thread());
  EXPECT_NE(loop.run(off_loop(large_input_bytes, thread)), thread());
}

TEST(OffLoop, LongJobsDoNotKeepAShortOneWaiting) {
  EventLoop loop;
  std::latch short_job(1);
  std::vector<Async<>> jobs;
  jobs.reserve(9);
  for (int count = 0; count < 8; ++count) {
    jobs.push_back(off_loop([&] { short_job.wait(); }));
  }
  jobs.push_back(off_loop([&] { short_job.count_down(); }));
  loop.run(run_together(std::move(jobs)));
  EXPECT_TRUE(short_job.try_wait());
}

TEST(OffLoop, JobsThatFollowOneAnotherShareOneThread) {
  EventLoop loop;
  const auto thread = [] { return std::this_thread::get_id(); };
  const auto first = loop.run(off_loop(thread));
  for (int count = 0; count < 50; ++count) {
    EXPECT_EQ(loop.run(off_loop(thread)), first);
  }
}

TEST(OffLoop, ManySmallValuesAreLargeButAreNotAllCounted) {
  EXPECT_LT(bounded_size(json::value{{"name", "text"}, {"count", 1}}), large_input_bytes);
  const std::size_t size = bounded_size(json::value(json::array(100'000, nullptr)));
  EXPECT_GE(size, large_input_bytes);
  EXPECT_LT(size, 2 * large_input_bytes);
}

}  // namespace
}  // namespace engine

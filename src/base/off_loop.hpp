#pragma once

// Two ways to keep work that grows with its input from holding the event loop. Work that needs nothing but
// its input goes to a worker, with `off_loop`. Work that needs the loop's state or writes to the brain stays,
// and takes turns with everything else through a `TimeSlice`.

#include <chrono>
#include <cstddef>

#include <boost/asio/this_coro.hpp>
#include <boost/json/value.hpp>

#include "base/worker_pool.hpp"

namespace engine {

/// Work on fewer bytes than this takes a millisecond or two at most, which is not worth a trip to a worker.
inline constexpr std::size_t large_input_bytes = 32 * 1024;

/// About the size of the value as text. It stops counting at `large_input_bytes`, so it is always quick.
std::size_t bounded_size(const boost::json::value& value);
std::size_t bounded_size(const boost::json::object& object);

/// Calls `job` on one of the loop's workers, and gives its result or exception. Other coroutines run
/// meanwhile, so the job may use only what they do not change. To free something large, reset it in the job.
template <class Job>
Async<std::invoke_result_t<Job&>> off_loop(Job job) {
  WorkerPool& workers = workers_of(co_await boost::asio::this_coro::executor);
  co_return co_await workers.run(std::move(job));
}

/// The same for a job that is linear in `input_bytes`. A small one is done at once, on the loop.
template <class Job>
Async<std::invoke_result_t<Job&>> off_loop(std::size_t input_bytes, Job job) {
  if (input_bytes < large_input_bytes) {
    co_return job();
  }
  co_return co_await off_loop(std::move(job));
}

/// Cuts a long loop into slices of a few milliseconds:
///
///   for (TimeSlice slice; has_more(); co_await slice.yield_if_spent()) {
///     do_one_step();
///   }
class TimeSlice {
 public:
  [[nodiscard]] bool is_spent() const;
  /// Lets everything else run, and begins the next slice. No transaction or query may be open.
  Async<> yield_if_spent();

 private:
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
};

}  // namespace engine

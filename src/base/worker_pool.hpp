#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <type_traits>

#include "base/async.hpp"

namespace engine {

/// Threads for work that would hold the event loop for more than a millisecond or two. A thread starts when a
/// job finds all the others busy, so a long job does not keep a short one waiting.
class WorkerPool {
 public:
  explicit WorkerPool(std::size_t max_threads = 12);
  ~WorkerPool();

  /// Calls `job` on a worker, and resumes the caller on the loop with its result or exception.
  template <class Job>
  Async<std::invoke_result_t<Job&>> run(Job job) {
    if constexpr (std::is_void_v<std::invoke_result_t<Job&>>) {
      co_await run_on_worker(std::move(job));
    } else {
      std::optional<std::invoke_result_t<Job&>> result;
      co_await run_on_worker([&] { result.emplace(job()); });
      co_return std::move(*result);
    }
  }

  /// Waits for the jobs that have started and drops the others. Call it before EventLoop::abandon_work, since
  /// jobs refer to their callers' variables.
  void stop();

 private:
  Async<> run_on_worker(std::function<void()> job);

  class Threads;
  std::size_t max_threads_;
  std::unique_ptr<Threads> threads_;
};

/// The pool that belongs to an event loop, and stops with it.
WorkerPool& workers_of(const Executor& loop);

}  // namespace engine

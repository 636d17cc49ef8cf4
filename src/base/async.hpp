#pragma once

// Coroutines on the event loop. Asio's operations are slow to compile, so the few that most code needs are
// behind the plain functions and classes here. None of it is thread-safe. Work is cancelled through a
// std::stop_token.

#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <stop_token>
#include <utility>
#include <vector>

#include <boost/asio/awaitable.hpp>

#include "base/clock.hpp"

namespace engine {

template <class T = void>
using Async = boost::asio::awaitable<T>;
using Executor = boost::asio::any_io_executor;

/// Starts the jobs in order and returns when all have ended. Then rethrows the first exception, if any.
Async<> run_together(std::vector<Async<>> jobs);

/// False if `stop` ended the sleep early.
Async<bool> sleep_for(Duration duration, std::stop_token stop = {});

/// Lets everything else that is ready run first. Long loops call this between short pieces of work.
Async<> yield_to_loop();

enum class Wake { notified, timed_out, stopped };

/// A condition variable for coroutines: wait in a loop that checks the condition. Destroying it notifies.
class Signal {
 public:
  Signal() = default;
  Signal(const Signal&) = delete;
  Signal& operator=(const Signal&) = delete;
  ~Signal() { notify_all(); }

  Async<Wake> wait(std::stop_token stop = {}, std::optional<Duration> timeout = std::nullopt);
  /// Wakes the current waiters, oldest first, after the caller has returned to the loop.
  void notify_all();

 private:
  class Waiter;
  std::list<Waiter*> waiters_;
};

/// Calls a function after a delay, unless it is set again, cancelled or destroyed first.
class Alarm {
 public:
  explicit Alarm(Executor executor) : executor_(std::move(executor)) {}
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;

  void set(Duration delay, std::function<void()> action);
  void cancel() { pending_.reset(); }

 private:
  struct Pending;
  Executor executor_;
  std::shared_ptr<Pending> pending_;
};

/// A stop token for part of a job: it stops with its parent, on `request_stop`, or at a time limit.
class StopScope {
 public:
  StopScope(Executor executor, const std::stop_token& parent);

  [[nodiscard]] std::stop_token token() const { return source_.get_token(); }
  void request_stop() { source_.request_stop(); }
  /// Replaces any earlier limit.
  void stop_after(Duration limit);
  [[nodiscard]] bool timed_out() const { return timed_out_; }

 private:
  std::stop_source source_;
  std::stop_callback<std::function<void()>> follow_parent_;
  Alarm limit_;
  bool timed_out_ = false;
};

}  // namespace engine

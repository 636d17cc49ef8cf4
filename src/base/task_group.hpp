#pragma once

#include <memory>
#include <stop_token>

#include "base/async.hpp"

namespace engine {

/// Owns coroutines that run in the background, so that they can be counted, cancelled and joined. It is the
/// only way to start one. Destroying the group cancels them without waiting, so a coroutine that may outlive
/// its group must keep alive what it uses.
class TaskGroup {
 public:
  explicit TaskGroup(Executor executor);
  TaskGroup(const TaskGroup&) = delete;
  TaskGroup& operator=(const TaskGroup&) = delete;
  ~TaskGroup() { cancel(); }

  /// Starts `work` on a later round of the loop. An exception that escapes from it is logged.
  void spawn(Async<> work);

  /// The work is expected to return soon after this token stops.
  [[nodiscard]] std::stop_token token() const { return stop_.get_token(); }
  void cancel() { stop_.request_stop(); }
  [[nodiscard]] bool is_cancelled() const { return stop_.stop_requested(); }

  /// Returns when all the work has ended, or on `stop`.
  Async<> join(std::stop_token stop = {});
  [[nodiscard]] std::size_t size() const { return members_->count; }
  /// Notified whenever `size` changes.
  [[nodiscard]] Signal& changed() const { return members_->changed; }
  [[nodiscard]] const Executor& executor() const { return executor_; }

 private:
  struct Members {
    std::size_t count = 0;
    Signal changed;
  };

  Executor executor_;
  std::stop_source stop_;
  std::shared_ptr<Members> members_ = std::make_shared<Members>();
};

}  // namespace engine

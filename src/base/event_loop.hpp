#pragma once

#include <memory>
#include <optional>

#include "base/async.hpp"

namespace engine {

/// The one thread that owns all runtime state. Create it before, and destroy it after, whatever uses its
/// executor.
class EventLoop {
 public:
  EventLoop();
  ~EventLoop();

  [[nodiscard]] Executor executor() const;

  /// Runs the loop until `work` ends, and returns its result or rethrows its exception.
  void run(Async<> work);
  template <class T>
  T run(Async<T> work) {
    std::optional<T> result;
    run(keep_result(std::move(work), result));
    return std::move(*result);
  }

  /// Destroys every coroutine that is still waiting, without resuming it; the loop cannot run again. Call it
  /// while the services that those coroutines refer to still exist.
  void abandon_work();

 private:
  template <class T>
  static Async<> keep_result(Async<T> work, std::optional<T>& result) {
    result.emplace(co_await std::move(work));
  }

  class Context;
  std::unique_ptr<Context> context_;
};

}  // namespace engine

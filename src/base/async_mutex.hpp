#pragma once

#include <memory>

#include "base/async.hpp"

namespace engine {

/// Lets one coroutine through at a time.
class AsyncMutex {
  struct Unlock {
    void operator()(AsyncMutex* mutex) const {
      mutex->is_locked_ = false;
      mutex->unlocked_.notify_all();
    }
  };

 public:
  /// The lock is held until the result is destroyed.
  Async<std::unique_ptr<AsyncMutex, Unlock>> lock() {
    while (is_locked_) {
      co_await unlocked_.wait();
    }
    is_locked_ = true;
    co_return std::unique_ptr<AsyncMutex, Unlock>(this);
  }

 private:
  bool is_locked_ = false;
  Signal unlocked_;
};

}  // namespace engine

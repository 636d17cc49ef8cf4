#include "base/async.hpp"

#include <exception>

#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "base/task_group.hpp"

namespace engine {

namespace asio = boost::asio;

namespace {

Async<> keep_first_fault(Async<> job, std::shared_ptr<std::exception_ptr> first_fault) {
  try {
    co_await std::move(job);
  } catch (...) {
    if (!*first_fault) {
      *first_fault = std::current_exception();
    }
  }
}

}  // namespace

Async<> run_together(std::vector<Async<>> jobs) {
  TaskGroup group(co_await asio::this_coro::executor);
  const auto first_fault = std::make_shared<std::exception_ptr>();
  for (auto& job : jobs) {
    group.spawn(keep_first_fault(std::move(job), first_fault));
  }
  co_await group.join();
  if (*first_fault) {
    std::rethrow_exception(*first_fault);
  }
}

Async<bool> sleep_for(Duration duration, std::stop_token stop) {
  Signal never;
  co_return co_await never.wait(std::move(stop), duration) == Wake::timed_out;
}

Async<> yield_to_loop() {
  co_await asio::post(co_await asio::this_coro::executor, asio::use_awaitable);
}

/// Listed in its signal until notified or destroyed.
class Signal::Waiter {
 public:
  Waiter(Signal& signal, const Executor& executor)
      : timer(executor), signal_(&signal), position_(signal.waiters_.insert(signal.waiters_.end(), this)) {}
  Waiter(const Waiter&) = delete;
  Waiter& operator=(const Waiter&) = delete;
  ~Waiter() {
    if (!notified()) {
      signal_->waiters_.erase(position_);
    }
  }

  void notify() {
    signal_ = nullptr;
    timer.cancel();
  }
  [[nodiscard]] bool notified() const { return signal_ == nullptr; }

  asio::steady_timer timer;

 private:
  Signal* signal_;
  std::list<Waiter*>::iterator position_;
};

Async<Wake> Signal::wait(std::stop_token stop, std::optional<Duration> timeout) {
  if (stop.stop_requested()) {
    co_return Wake::stopped;
  }
  Waiter waiter(*this, co_await asio::this_coro::executor);
  if (timeout) {
    waiter.timer.expires_after(*timeout);
  } else {
    waiter.timer.expires_at(asio::steady_timer::time_point::max());
  }
  const std::stop_callback on_stop(stop, [&waiter] { waiter.timer.cancel(); });
  boost::system::error_code cancelled;
  co_await waiter.timer.async_wait(asio::redirect_error(asio::use_awaitable, cancelled));
  if (stop.stop_requested()) {
    co_return Wake::stopped;
  }
  co_return waiter.notified() ? Wake::notified : Wake::timed_out;
}

void Signal::notify_all() {
  for (Waiter* waiter : waiters_) {
    waiter->notify();
  }
  waiters_.clear();
}

struct Alarm::Pending {
  asio::steady_timer timer;
  std::function<void()> action;
};

void Alarm::set(Duration delay, std::function<void()> action) {
  pending_ = std::make_shared<Pending>(asio::steady_timer(executor_, delay), std::move(action));
  pending_->timer.async_wait([weak = std::weak_ptr(pending_)](boost::system::error_code /*cancelled*/) {
    if (const auto pending = weak.lock()) {
      pending->action();
    }
  });
}

StopScope::StopScope(Executor executor, const std::stop_token& parent)
    : follow_parent_(parent, [this] { request_stop(); }), limit_(std::move(executor)) {}

void StopScope::stop_after(Duration limit) {
  limit_.set(limit, [this] {
    timed_out_ = !source_.stop_requested();
    request_stop();
  });
}

}  // namespace engine

#include "base/event_loop.hpp"

#include <exception>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>

#include "base/loop_holds.hpp"
#include "base/worker_pool.hpp"

namespace engine {

namespace asio = boost::asio;

class EventLoop::Context : public asio::io_context {
 public:
  Context() : asio::io_context(1) {}
  using asio::io_context::shutdown;
};

EventLoop::EventLoop() : context_(std::make_unique<Context>()) {}

EventLoop::~EventLoop() {
  workers_of(executor()).stop();
}

Executor EventLoop::executor() const {
  return context_->get_executor();
}

void EventLoop::run(Async<> work) {
  std::exception_ptr fault;
  asio::co_spawn(executor(), std::move(work), [this, &fault](std::exception_ptr escaped) {
    fault = std::move(escaped);
    context_->stop();
  });
  context_->restart();
  LoopHolds::of_this_thread().start();
  context_->run();
  if (fault) {
    std::rethrow_exception(fault);
  }
}

void EventLoop::abandon_work() {
  // Jobs refer to their callers' variables.
  workers_of(executor()).stop();
  context_->shutdown();
}

}  // namespace engine

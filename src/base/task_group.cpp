#include "base/task_group.hpp"

#include <exception>

#include <boost/asio/co_spawn.hpp>

#include "base/log.hpp"

namespace engine {
namespace {

// co_spawn would run the start of the job inside the caller, who may be halfway through changing its own
// state.
Async<> start_later(Async<> work) {
  co_await yield_to_loop();
  try {
    co_await std::move(work);
  } catch (const std::exception& fault) {
    log::error("base", "background work failed", {.extra = {{"cause", fault.what()}}});
  }
}

}  // namespace

TaskGroup::TaskGroup(Executor executor) : executor_(std::move(executor)) {}

void TaskGroup::spawn(Async<> work) {
  ++members_->count;
  members_->changed.notify_all();
  boost::asio::co_spawn(executor_, start_later(std::move(work)),
                        [members = members_](const std::exception_ptr& /*fault*/) {
                          --members->count;
                          members->changed.notify_all();
                        });
}

Async<> TaskGroup::join(std::stop_token stop) {
  const auto members = members_;
  while (members->count > 0 && !stop.stop_requested()) {
    co_await members->changed.wait(stop);
  }
}

}  // namespace engine

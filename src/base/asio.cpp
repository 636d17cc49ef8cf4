// Asio's non-template code, compiled once here instead of in every file that uses it.

#include <sys/epoll.h>

#include "base/loop_holds.hpp"

namespace {

int end_hold_and_poll(int poller, epoll_event* events, int max_events, int timeout) {
  engine::LoopHolds::of_this_thread().end_hold();
  return epoll_wait(poller, events, max_events, timeout);
}

}  // namespace

// Asio runs all the handlers that are ready before it looks at its sockets again, and has no hook for that
// moment. Its one call of epoll_wait stands in for one.
#define epoll_wait end_hold_and_poll  // NOLINT(readability-identifier-naming)
#include <boost/asio/impl/src.hpp>
#undef epoll_wait

#include "agent/attendance.hpp"

namespace engine::agent {

bool is_missing_client(const Turn& root) {
  return root.options().needs_client && !root.log->feed()->has_followers() && !root.was_answered_elsewhere;
}

Async<> wait_for_client(Turn& turn, std::stop_token stop) {
  Turn& root = turn.root();
  const Time deadline = turn.now() + turn.settings.request_lifetime;
  if (is_missing_client(root)) {
    // Wake a shutdown, which waits only for turns that are working.
    root.changed().notify_all();
  }
  while (is_missing_client(root) && !stop.stop_requested()) {
    const auto left = std::chrono::ceil<Duration>(deadline - turn.now());
    if (left <= Duration::zero()) {
      root.stop.request_stop();
      break;
    }
    ++root.calls_waiting_for_client;
    co_await root.changed().wait(stop, left);
    --root.calls_waiting_for_client;
  }
}

}  // namespace engine::agent

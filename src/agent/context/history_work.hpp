#pragma once

#include "agent/turn.hpp"
#include "types/message_weight.hpp"

namespace engine::agent {

inline std::size_t weight_of_history(const journal::History& history) {
  return weight_of_all(history.entries, &journal::HistoryEntry::message);
}

/// Calls `job(const History&)` with the turn's history as it is now, on a worker if that is long.
template <class Job>
Async<std::invoke_result_t<Job&, const journal::History&>> with_history(Turn& turn, Job job) {
  if (weight_of_history(turn.log->history()) < large_input_bytes) {
    co_return job(turn.log->history());
  }
  // An erasure may have the turn read its history again meanwhile. The copy shares the messages.
  const journal::History copy = turn.log->history();
  co_return co_await off_loop([&] { return job(copy); });
}

}  // namespace engine::agent

#pragma once

#include <span>
#include <vector>

#include "brain/database.hpp"
#include "types/event.hpp"

namespace engine::journal {

/// The events table, which has one row for each commit.
class EventStore {
 public:
  explicit EventStore(brain::Database& database) : database_(database) {}

  void append(std::int64_t task, std::span<const Envelope> commit);
  /// The task's next events with ids in (`after`, `through`]. It reads whole commits, and stops once it has
  /// enough for one write to a client.
  std::vector<Envelope> read(std::int64_t task, std::int64_t after, std::int64_t through);
  /// The task's RequestRaised events with ids above `after`, oldest first.
  std::vector<Envelope> requests(std::int64_t task, std::int64_t after);
  std::int64_t last_id(std::int64_t task);

  /// Drops the events of turns that ended before `cutoff`: the oldest few, so that one call stays short.
  void expire(Time cutoff);
  /// The earliest cutoff for which `expire` has something to drop, if any turn's events are kept.
  std::optional<Time> first_cutoff();

 private:
  brain::Database& database_;
};

}  // namespace engine::journal

#pragma once

#include <optional>

#include "brain/database.hpp"
#include "observability/stored_event.hpp"

namespace engine::observability {

/// Writes to the `raven_events` table. A task's events are deleted with the task.
class EventTable {
 public:
  static constexpr std::int64_t capacity = 100'000;

  explicit EventTable(brain::Database& database) : database_(database) {}

  /// `task` is the key of the event's task. Past the capacity, the oldest event goes.
  void add(const StoredEvent& event, std::optional<std::int64_t> task);
  void drop_messages();

  std::optional<Time> oldest();
  /// Drops the oldest few of those up to `cutoff`, so that one call stays short.
  void drop_through(Time cutoff);

 private:
  brain::Database& database_;
};

}  // namespace engine::observability

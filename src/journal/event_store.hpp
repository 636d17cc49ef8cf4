#pragma once

#include <span>
#include <vector>

#include "brain/database.hpp"
#include "types/event.hpp"

namespace engine::journal {

struct StoredCommit {
  std::int64_t last_id = 0;
  std::string body;
};

/// Those with ids above `after`.
std::vector<Envelope> events_in(std::span<const StoredCommit> commits, std::int64_t after);

/// The events table, which has one row for each commit.
class EventStore {
 public:
  explicit EventStore(brain::Database& database) : database_(database) {}

  void append(std::int64_t task, std::span<const Envelope> commit);
  /// `events` is what `encode_events` gave for them.
  void append_encoded(std::int64_t task, std::span<const Envelope> commit, std::string events);
  /// The task's next events with ids in (`after`, `through`]. It reads whole commits, and stops once it has
  /// enough for one write to a client.
  std::vector<Envelope> read(std::int64_t task, std::int64_t after, std::int64_t through);
  /// The same before it is decoded, which `events_in` does on any thread.
  std::vector<StoredCommit> read_commits(std::int64_t task, std::int64_t after, std::int64_t through);
  /// The task's RequestRaised events with ids above `after`, oldest first.
  std::vector<Envelope> requests(std::int64_t task, std::int64_t after);
  /// Whether `requests` would have to search too many commits for the event loop.
  bool are_many_after(std::int64_t task, std::int64_t after);
  std::int64_t last_id(std::int64_t task);

  /// Drops the events of turns that ended before `cutoff`: the oldest few, so that one call stays short.
  void expire(Time cutoff);
  /// The earliest cutoff for which `expire` has something to drop, if any turn's events are kept.
  std::optional<Time> first_cutoff();

 private:
  brain::Database& database_;
};

}  // namespace engine::journal

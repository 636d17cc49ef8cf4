#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/async.hpp"
#include "journal/journal.hpp"

namespace engine::journal {

/// Consecutive events, which followers share. It is null where there are none.
using EventBatch = std::shared_ptr<const std::vector<Envelope>>;

/// How far a turn's events have been committed. The TurnLog advances it, and followers watch it.
struct TurnFeed {
  std::int64_t last_id = 0;
  /// The last commit, which saves a follower who is keeping up from reading the brain.
  EventBatch newest;
  std::int64_t id_before_newest = 0;
  bool ended = false;
  /// The error event that reports a storage failure. It is sent without being stored.
  std::optional<Event> unstored_error;
  /// Also notified when the first follower comes and when the last one leaves.
  Signal changed;
  /// The followers share ownership of this, so it expires when the last one leaves.
  std::weak_ptr<void> audience;

  [[nodiscard]] bool has_followers() const { return !audience.expired(); }
};

/// Reads a task's events from a cursor to the end of one turn. However slow it is, it holds nothing back and
/// keeps no queue.
class Follower {
 public:
  /// `feed` is the turn's if it is running, and otherwise null.
  Follower(Journal& journal, const StoredTurn& turn, std::string task_id, std::shared_ptr<TurnFeed> feed,
           std::int64_t cursor, Duration heartbeat_interval);

  /// The next events, or a heartbeat after a silence; null at the end, or on `stop`. Asking again means that
  /// what came before has been sent.
  Async<EventBatch> next(std::stop_token stop);

  [[nodiscard]] const std::string& task_id() const { return task_id_; }
  [[nodiscard]] const std::string& turn_id() const { return turn_id_; }

 private:
  EventBatch read();
  Async<EventBatch> read_stored();
  EventBatch finish();
  [[nodiscard]] EventBatch unstored(Event event, std::int64_t id = 0) const;

  Journal& journal_;
  std::int64_t task_;
  std::int64_t turn_;
  std::string task_id_;
  std::string turn_id_;
  std::shared_ptr<TurnFeed> feed_;
  std::shared_ptr<void> audience_;
  std::int64_t cursor_;
  Duration heartbeat_interval_;
  bool sent_unstored_error_ = false;
};

}  // namespace engine::journal

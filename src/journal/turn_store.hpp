#pragma once

#include <optional>
#include <string>
#include <vector>

#include "brain/database.hpp"
#include "journal/turn_options.hpp"
#include "journal/turn_state.hpp"

namespace engine::journal {

struct StoredTurn {
  std::int64_t key = 0;
  std::string id;
  std::int64_t task = 0;
  TurnOptions options;
  Time started_at;
  std::optional<std::string> idempotency_key;
  /// Tells whether a later request carries the same message.
  std::string request_digest;
  /// Its events have ids above this.
  std::int64_t start_cursor = 0;
  /// Empty while the turn is open.
  std::optional<std::int64_t> last_event_id;
  /// It was resumed after a crash, and no client has been sent its end.
  bool end_unseen = false;
};

/// The turns table, and the records of open turns.
class TurnStore {
 public:
  explicit TurnStore(brain::Database& database) : database_(database) {}

  /// Returns the new key.
  std::int64_t add(const StoredTurn& turn);
  /// Leaves out sub-agents, which are resumed by the calls that started them.
  std::vector<StoredTurn> open_turns();
  std::optional<StoredTurn> latest(std::int64_t task);
  /// The latest that no token started.
  std::optional<StoredTurn> latest_by_key_holder(std::int64_t task);
  std::optional<StoredTurn> with_id(std::int64_t task, std::string_view id);
  std::optional<StoredTurn> with_idempotency_key(std::int64_t task, std::string_view key);

  void append(std::int64_t turn, const Record& record);
  void append_encoded(std::int64_t turn, std::string_view body);
  TurnState fold(std::int64_t turn);

  /// What the records said is in the messages by now, so it drops some: all those of a short turn.
  void close(std::int64_t turn, std::int64_t last_event_id, Time now);
  /// Returns whether the ended turn may have more.
  bool drop_some_records(std::int64_t turn);
  std::vector<std::int64_t> ended_with_records();
  void mark_resumed(std::int64_t turn);
  /// Does nothing while the turn is open.
  void mark_end_seen(std::int64_t turn);

 private:
  std::vector<StoredTurn> select(std::string_view condition, brain::SqlValues values);
  std::optional<StoredTurn> select_one(std::string_view condition, brain::SqlValues values);

  brain::Database& database_;
};

}  // namespace engine::journal

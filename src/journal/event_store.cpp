#include "journal/event_store.hpp"

#include "base/off_loop.hpp"
#include "brain/transaction.hpp"
#include "journal/event_json.hpp"

namespace engine::journal {
namespace {

constexpr std::size_t bytes_per_read = 128 * 1024;
constexpr std::size_t events_per_read = 1024;
constexpr int turns_per_expiry = 8;
constexpr int commits_per_expiry = 16;

/// `row` has `last_id` and `body`.
std::vector<Envelope> commit_in(const brain::Rows& row) {
  return decode_commit(parse_stored_json(row.view(1)).as_object(), row.integer(0));
}

}  // namespace

std::vector<Envelope> events_in(std::span<const StoredCommit> commits, std::int64_t after) {
  std::vector<Envelope> events;
  for (const StoredCommit& commit : commits) {
    std::ranges::move(decode_commit(parse_stored_json(commit.body).as_object(), commit.last_id),
                      std::back_inserter(events));
    if (events.size() >= events_per_read) {
      break;
    }
  }
  std::erase_if(events, [after](const Envelope& envelope) { return envelope.id <= after; });
  return events;
}

void EventStore::append(std::int64_t task, std::span<const Envelope> commit) {
  append_encoded(task, commit, encode_events(commit));
}

void EventStore::append_encoded(std::int64_t task, std::span<const Envelope> commit, std::string events) {
  database_.execute("INSERT INTO events VALUES (?, ?, ?)",
                    {commit.back().id, task, encode_commit(commit.front(), std::move(events))});
}

std::vector<Envelope> EventStore::read(std::int64_t task, std::int64_t after, std::int64_t through) {
  return events_in(read_commits(task, after, through), after);
}

std::vector<StoredCommit> EventStore::read_commits(std::int64_t task, std::int64_t after,
                                                   std::int64_t through) {
  std::vector<StoredCommit> commits;
  std::size_t bytes = 0;
  brain::Rows rows = database_.query(
      "SELECT last_id, body FROM events WHERE task = ? AND last_id > ? AND last_id <= ? ORDER BY last_id",
      {task, after, through});
  while (bytes < bytes_per_read && rows.next()) {
    bytes += commits.emplace_back(rows.integer(0), rows.text(1)).body.size();
  }
  return commits;
}

std::vector<Envelope> EventStore::requests(std::int64_t task, std::int64_t after) {
  std::vector<Envelope> events;
  // A request is always the only event of its commit.
  for (brain::Rows rows = database_.query("SELECT last_id, body FROM events WHERE task = ? AND last_id > ? "
                                          "AND body ->> '$.events[0].type' = ? ORDER BY last_id",
                                          {task, after, type_of(event::RequestRaised())});
       rows.next();) {
    events.push_back(commit_in(rows).front());
  }
  return events;
}

bool EventStore::are_many_after(std::int64_t task, std::int64_t after) {
  return database_
      .query("SELECT 1 FROM events WHERE task = ? AND last_id > ? LIMIT 1 OFFSET 50", {task, after})
      .next();
}

std::int64_t EventStore::last_id(std::int64_t task) {
  return database_.query_integer("SELECT max(last_id) FROM events WHERE task = ?", {task}).value_or(0);
}

std::optional<Time> EventStore::first_cutoff() {
  const auto end = database_.query_integer("SELECT min(ended_at) FROM turns WHERE ended_at IS NOT NULL");
  return end ? std::optional(from_microseconds(*end + 1)) : std::nullopt;
}

void EventStore::expire(Time cutoff) {
  struct EndedTurn {
    std::int64_t key;
    std::int64_t task;
    std::int64_t last_event_id;
  };
  std::vector<EndedTurn> turns;
  for (brain::Rows rows = database_.query("SELECT key, task, last_event_id FROM turns "
                                          "WHERE ended_at < ? ORDER BY ended_at, key LIMIT ?",
                                          {cutoff, turns_per_expiry});
       rows.next();) {
    turns.push_back({rows.integer(0), rows.integer(1), rows.integer(2)});
  }
  const TimeSlice slice;
  for (const EndedTurn& turn : turns) {
    brain::Transaction transaction(database_);
    database_.execute("UPDATE tasks SET expired_event_id = max(expired_event_id, ?) WHERE key = ?",
                      {turn.last_event_id, turn.task});
    // A long turn stays unexpired until a later call has dropped the rest of its events.
    bool has_more = true;
    do {
      has_more = database_.execute(
                     "DELETE FROM events WHERE last_id IN "
                     "(SELECT last_id FROM events WHERE task = ? AND last_id <= ? LIMIT ?)",
                     {turn.task, turn.last_event_id, commits_per_expiry}) == commits_per_expiry;
    } while (has_more && !slice.is_spent());
    if (!has_more) {
      database_.execute("UPDATE turns SET expired = 1, ended_at = NULL, end_unseen = 0 WHERE key = ?",
                        {turn.key});
    }
    transaction.commit();
  }
}

}  // namespace engine::journal

#include "rewind/memory_follower.hpp"

#include "agent/turn.hpp"
#include "base/described_json.hpp"
#include "journal/branches.hpp"
#include "journal/hidden_tasks.hpp"

namespace engine::rewind {
namespace {

/// With its key.
std::optional<std::pair<std::int64_t, Move>> oldest_move(brain::Database& database, std::int64_t task) {
  brain::Rows row =
      database.query("SELECT key, body FROM unfollowed_moves WHERE task = ? ORDER BY key LIMIT 1", {task});
  if (!row.next()) {
    return std::nullopt;
  }
  return std::pair(row.integer(0), from_json<Move>(parse_stored_json(row.view(1))));
}

}  // namespace

void MemoryFollower::start() {
  for (const std::int64_t task :
       journal_.brain.database().query_integers("SELECT task FROM unfollowed_moves")) {
    behind_.insert(task);
    background_.spawn(catch_up(task));
  }
}

void MemoryFollower::note(std::int64_t task, const Move& move) {
  journal_.brain.database().execute("INSERT INTO unfollowed_moves (task, body) VALUES (?, ?)",
                                    {task, dump(as_json(move))});
  behind_.insert(task);
  background_.spawn(catch_up(task));
}

Async<> MemoryFollower::catch_up(std::int64_t task) {
  while (following_.contains(task)) {
    co_await followed_.wait();
  }
  if (!behind_.contains(task)) {
    co_return;
  }
  following_.insert(task);
  const std::shared_ptr<void> release(nullptr, [this, task](void* /*nothing*/) {
    following_.erase(task);
    followed_.notify_all();
  });
  while (auto oldest = oldest_move(journal_.brain.database(), task)) {
    co_await follow(task, oldest->first, std::move(oldest->second));
  }
  behind_.erase(task);
}

Async<> MemoryFollower::follow(std::int64_t task, std::int64_t key, Move move) {
  brain::Database& database = journal_.brain.database();
  // Memory keeps what a fork has too, which cannot be told while one is half made.
  const auto no_fork = co_await journal_.rewrites.lock();
  const MovePlan plan = co_await journal::read_off_loop_if(
      journal::is_long_task(database, task), journal_,
      [&](brain::Database& reader) { return plan_move(reader, task, move); });
  co_await journal::write_in_slices(journal_.brain, plan.to_bring_back,
                                    [this](const std::string& id) { forgetting_.bring_back({id}); });
  co_await journal::write_in_slices(journal_.brain, plan.to_set_aside,
                                    [this](const std::string& id) { forgetting_.set_aside({id}); });

  brain::Transaction transaction(database);
  // The move has gone with its task if that was deleted meanwhile.
  if (database.execute("DELETE FROM unfollowed_moves WHERE key = ?", {key}) > 0 && move.is_rewind) {
    const journal::Task rewound = journal_.tasks.get(task);
    for (agent::Extension* extension : extensions_) {
      extension->on_rewind(rewound);
    }
  }
  transaction.commit();
}

Async<> MemoryFollower::prepare(agent::Turn& turn) {
  return catch_up(turn.log->task().key);
}

void MemoryFollower::on_branch(const agent::BranchChange& change) {
  note(change.task, {.old_leaf = change.old_leaf, .new_leaf = change.new_leaf, .is_edit = change.is_edit});
}

}  // namespace engine::rewind

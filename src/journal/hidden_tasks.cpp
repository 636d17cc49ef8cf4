#include "journal/hidden_tasks.hpp"

#include <fmt/format.h>

#include "base/ids.hpp"
#include "base/log.hpp"
#include "brain/checkpointer.hpp"
#include "journal/erasure.hpp"

namespace engine::journal {
namespace {

/// For each table whose rows go with their task, a statement that deletes one of them. It leaves the last
/// row to go with the task's own, whose triggers may look for it.
std::vector<std::string> thinning_statements(brain::Database& database) {
  std::vector<std::string> statements;
  for (brain::Rows tables = database.query(R"(
      SELECT owned.name, link."from",
        (SELECT coalesce(group_concat(name), 'rowid') FROM pragma_table_info(owned.name) WHERE pk)
      FROM sqlite_schema AS owned, pragma_foreign_key_list(owned.name) AS link
      WHERE owned.type = 'table' AND owned.name NOT IN ('tasks', 'media_uses')
        AND link."table" = 'tasks' AND link.on_delete = 'CASCADE')");
       tables.next();) {
    statements.push_back(
        fmt::format("DELETE FROM {0} WHERE ({2}) = (SELECT {2} FROM {0} WHERE {1} = ? LIMIT 1 OFFSET 1)",
                    tables.view(0), tables.view(1), tables.view(2)));
  }
  return statements;
}

bool is_hidden_task(brain::Database& database, std::int64_t task) {
  return database.query("SELECT 1 FROM tasks WHERE key = ?1 AND root = ?1", {task}).next();
}

/// The table is in memory, so a full disk does not keep it from being written.
void make_list_of_abandoned(brain::Database& database) {
  database.execute_script("CREATE TEMP TABLE IF NOT EXISTS abandoned_tasks (key INTEGER PRIMARY KEY)");
}

/// Drops one piece of the task's media. Returns false if it has none left.
bool drop_some_media(brain::Database& database, std::int64_t task) {
  std::string digest;
  if (brain::Rows use = database.query("SELECT digest FROM media_uses WHERE task = ?", {task}); use.next()) {
    digest = use.text(0);
  } else {
    return false;
  }
  if (!database.query("SELECT 1 FROM media_uses WHERE digest = ? AND task != ?", {digest, task}).next()) {
    if (!delete_some_media(database, digest)) {
      return true;
    }
  }
  database.execute("DELETE FROM media_uses WHERE task = ? AND digest = ?", {task, digest});
  return true;
}

}  // namespace

Async<> with_hidden_task(Journal& journal, std::function<Async<>(std::int64_t task)> work) {
  brain::Database& database = journal.brain.database();
  std::int64_t task = 0;
  {
    brain::Transaction transaction(database);
    task = database.insert("INSERT INTO tasks (id, agent, created_at) VALUES (?, 'null', ?)",
                           {new_id("hidden"), journal.clock.now()});
    hide_task(database, task);
    transaction.commit();
  }
  std::exception_ptr fault;
  try {
    co_await work(task);
  } catch (...) {
    fault = std::current_exception();
  }
  try {
    co_await drop_hidden_task(journal, task);
  } catch (const brain::StorageError& cause) {
    // The work may have succeeded. The next erasure or start drops the rest.
    make_list_of_abandoned(database);
    database.execute("INSERT INTO abandoned_tasks VALUES (?)", {task});
    log::warning("journal", "a hidden task could not be dropped", {.extra = {{"cause", cause.what()}}});
  }
  if (fault) {
    std::rethrow_exception(fault);
  }
}

void reveal_task(brain::Database& database, std::int64_t task, std::string_view id, Time now) {
  database.execute("UPDATE tasks SET id = ?, root = NULL, created_at = ? WHERE key = ?", {id, now, task});
}

void hide_task(brain::Database& database, std::int64_t task) {
  database.execute("UPDATE tasks SET id = ?, root = key WHERE key = ?", {new_id("hidden"), task});
}

std::vector<std::int64_t> hidden_tasks(brain::Database& database) {
  return database.query_integers("SELECT key FROM tasks WHERE root IS NOT NULL AND root = key");
}

std::vector<std::int64_t> take_abandoned_tasks(brain::Database& database) {
  make_list_of_abandoned(database);
  return database.query_integers("DELETE FROM abandoned_tasks RETURNING key");
}

Async<> drop_hidden_task(Journal& journal, std::int64_t task) {
  brain::Database& database = journal.brain.database();
  if (!is_hidden_task(database, task)) {
    co_return;
  }
  TimeSlice slice;
  brain::LogPace pace(journal.brain);
  for (const std::string& sql : thinning_statements(database)) {
    for (bool has_more = true; has_more; co_await slice.yield_if_spent()) {
      brain::Transaction transaction(database);
      do {
        has_more = database.execute(sql, {task}) > 0;
      } while (has_more && !slice.is_spent());
      transaction.commit();
      co_await pace.keep();
    }
  }
  // What only a sub-agent was shown has been without a task since that sub-agent ended.
  database.execute(
      "INSERT INTO media_uses SELECT ?, digest FROM media WHERE digest NOT IN (SELECT digest FROM "
      "media_uses)",
      {task});
  // Most of a piece's cost is in its commit, so each has its own.
  for (bool has_more = true; has_more; co_await slice.yield_if_spent()) {
    brain::Transaction transaction(database);
    has_more = drop_some_media(database, task);
    transaction.commit();
    co_await pace.keep();
  }
  database.execute("DELETE FROM tasks WHERE key = ?", {task});
}

}  // namespace engine::journal

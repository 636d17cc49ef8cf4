#include "journal/task_store.hpp"

#include "base/bytes.hpp"

namespace engine::journal {
namespace {

std::optional<std::string> digest_of(std::string_view operation) {
  return operation.empty() ? std::nullopt : std::optional(to_hex(sha256(operation)));
}

/// The row has `roots` in `column`, and `cwd` in the next.
WorkspaceChoice read_workspace(const brain::Rows& row, int column) {
  WorkspaceChoice workspace{.cwd = row.text(column + 1)};
  if (!row.is_null(column)) {
    const auto roots = json::value_to<std::vector<std::string>>(parse_stored_json(row.view(column)));
    workspace.roots.assign(roots.begin(), roots.end());
  }
  return workspace;
}

}  // namespace

std::unexpected<Error> no_such_task(std::string_view task_id) {
  return fail(ErrorCode::task_not_found, "There is no task " + dump(json::value(task_id)));
}

std::optional<Task> TaskStore::find(std::string_view id) {
  return select_one("id = ? AND root IS NULL", {id});
}

Task TaskStore::get(std::int64_t key) {
  return select_one("key = ?", {key}).value();
}

std::optional<Task> TaskStore::most_recently_active() {
  return select_one("key = (SELECT task FROM events ORDER BY last_id DESC LIMIT 1)", {});
}

Task TaskStore::save(std::string_view id, const json::value& agent, Time now) {
  database_.execute(
      "INSERT INTO tasks (id, agent, created_at) VALUES (?, ?, ?) "
      "ON CONFLICT (id) DO UPDATE SET agent = excluded.agent",
      {id, dump(agent), now});
  return find(id).value();
}

Task TaskStore::save_sub_agent(std::string_view id, const json::value& agent, const Task& root) {
  database_.execute("INSERT OR IGNORE INTO tasks (id, agent, root, created_at) VALUES (?, ?, ?, ?)",
                    {id, dump(agent), root.key, root.created_at});
  return select_one("id = ? AND root = ?", {id, root.key}).value();
}

void TaskStore::drop_sub_agents(std::int64_t root) {
  database_.execute("DELETE FROM tasks WHERE root = ?", {root});
}

std::optional<std::string> TaskStore::timezone(std::int64_t task) {
  brain::Rows row =
      database_.query("SELECT timezone FROM tasks WHERE key = ? AND timezone IS NOT NULL", {task});
  return row.next() ? std::optional(row.text(0)) : std::nullopt;
}

void TaskStore::set_timezone(std::int64_t task, std::string_view name) {
  database_.execute("UPDATE tasks SET timezone = ? WHERE key = ?", {name, task});
}

WorkspaceChoice TaskStore::workspace_of(std::int64_t task) {
  brain::Rows row = database_.query("SELECT roots, cwd FROM tasks WHERE key = ?", {task});
  return row.next() ? read_workspace(row, 0) : WorkspaceChoice();
}

void TaskStore::set_workspace(std::int64_t task, const WorkspaceChoice& workspace) {
  const std::vector<std::string> roots(workspace.roots.begin(), workspace.roots.end());
  database_.execute("UPDATE tasks SET roots = nullif(?, '[]'), cwd = nullif(?, '') WHERE key = ?",
                    {dump(json::value_from(roots)), workspace.cwd.native(), task});
}

void TaskStore::set_memory(std::int64_t task, const MemoryAccess& access) {
  database_.execute(
      "UPDATE tasks SET soul = iif(memory_recall = ?1 AND memory_scope = ?3, soul, NULL), "
      "memory_recall = ?1, memory_store = ?2, memory_scope = ?3 WHERE key = ?4",
      {access.recall, access.store, access.scope, task});
}

void TaskStore::set_leaf(std::int64_t task, std::optional<std::int64_t> message) {
  database_.execute("UPDATE tasks SET leaf = ? WHERE key = ?", {message, task});
}

void TaskStore::settle(std::int64_t task, std::int64_t event_id, Time now) {
  database_.execute("UPDATE tasks SET settled_event_id = ?, updated_at = ? WHERE key = ?",
                    {event_id, now, task});
}

void TaskStore::add_usage(std::int64_t task, const Usage& usage) {
  database_.execute(
      "UPDATE tasks SET input_tokens = input_tokens + ?, output_tokens = output_tokens + ?, "
      "cache_hit_tokens = cache_hit_tokens + ?, cache_write_tokens = cache_write_tokens + ?, "
      "cost_usd = cost_usd + ? WHERE key = ?",
      {usage.input_tokens, usage.output_tokens, usage.cache_hit_tokens, usage.cache_write_tokens,
       usage.cost_usd, task});
}

std::string TaskStore::soul(std::int64_t task, const std::function<std::string()>& first) {
  if (brain::Rows row = database_.query("SELECT soul FROM tasks WHERE key = ? AND soul IS NOT NULL", {task});
      row.next()) {
    return row.text(0);
  }
  std::string soul = first();
  database_.execute("UPDATE tasks SET soul = ? WHERE key = ?", {soul, task});
  return soul;
}

void TaskStore::add_recall(std::int64_t task, std::string_view item_id) {
  database_.execute("INSERT OR IGNORE INTO recalls VALUES (?, ?)", {item_id, task});
}

void TaskStore::copy_soul_and_timezone(std::int64_t source, std::int64_t fork) {
  database_.execute(
      "UPDATE tasks SET (soul, timezone) = (SELECT soul, timezone FROM tasks WHERE key = ?) WHERE key = ?",
      {source, fork});
}

void TaskStore::add_answer(std::int64_t task, std::string_view request_id, const Question& question,
                           bool granted) {
  database_.execute(
      "INSERT INTO answers VALUES (?, ?, ?, ?, ?)",
      {task, request_id, digest_of(question.operation), granted, !granted || question.is_destructive});
  if (granted && !question.implied_operation.empty()) {
    grant(task, question.implied_operation);
  }
}

void TaskStore::grant(std::int64_t task, std::string_view operation) {
  const auto digest = digest_of(operation);
  database_.execute("INSERT OR IGNORE INTO answers VALUES (?, ?, ?, TRUE, FALSE)", {task, digest, digest});
}

void TaskStore::note_user_message(std::int64_t task) {
  // The row stays, so that sending the answer again is still harmless.
  database_.execute(
      "UPDATE answers SET operation_digest = NULL, until_next_message = FALSE WHERE task = ? AND "
      "until_next_message",
      {task});
}

bool TaskStore::was_granted_in_any_task(std::string_view operation) {
  return database_
      .query("SELECT 1 FROM answers WHERE operation_digest = ? AND granted", {digest_of(operation)})
      .next();
}

bool TaskStore::was_answered(std::int64_t task, std::string_view request_id) {
  return database_.query("SELECT 1 FROM answers WHERE task = ? AND request_id = ?", {task, request_id})
      .next();
}

std::optional<bool> TaskStore::remembered_permission(std::int64_t task, std::string_view operation) {
  return remembered_answer(task, {.operation = std::string(operation)});
}

std::optional<bool> TaskStore::remembered_answer(std::int64_t task, const Question& question) {
  // An older brain may hold a lasting grant for an operation that now counts as destructive.
  const auto granted = database_.query_integer(
      "SELECT granted FROM answers WHERE task = ? AND operation_digest = ? AND (until_next_message OR NOT ?)",
      {task, digest_of(question.operation), question.is_destructive});
  if (granted) {
    return *granted != 0;
  }
  return question.is_implied ? remembered_permission(task, question.implied_operation) : std::nullopt;
}

std::vector<Task> TaskStore::select(std::string_view condition, brain::SqlValues values) {
  const std::string sql =
      "SELECT key, id, agent, leaf, created_at, settled_event_id, expired_event_id, input_tokens, "
      "output_tokens, cache_hit_tokens, cache_write_tokens, cost_usd, roots, cwd, memory_recall, "
      "memory_store, memory_scope, updated_at FROM tasks WHERE ";
  std::vector<Task> tasks;
  for (brain::Rows rows = database_.query(sql + std::string(condition), values); rows.next();) {
    tasks.push_back(
        {.key = rows.integer(0),
         .id = rows.text(1),
         .agent = parse_stored_json(rows.view(2)),
         .leaf = rows.optional_integer(3),
         .created_at = rows.time(4),
         .updated_at = rows.time(17),
         .settled_event_id = rows.integer(5),
         .expired_event_id = rows.integer(6),
         .usage = {.input_tokens = rows.integer(7),
                   .output_tokens = rows.integer(8),
                   .cache_hit_tokens = rows.integer(9),
                   .cache_write_tokens = rows.integer(10),
                   .cost_usd = rows.is_null(11) ? std::nullopt : std::optional(rows.number(11))},
         .workspace = read_workspace(rows, 12),
         .memory = {
             .recall = rows.integer(14) != 0, .store = rows.integer(15) != 0, .scope = rows.text(16)}});
  }
  return tasks;
}

std::optional<Task> TaskStore::select_one(std::string_view condition, brain::SqlValues values) {
  auto tasks = select(condition, values);
  return tasks.empty() ? std::nullopt : std::optional(std::move(tasks.front()));
}

}  // namespace engine::journal

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "brain/database.hpp"
#include "types/memory_access.hpp"
#include "types/question.hpp"
#include "types/task_directory.hpp"
#include "types/usage.hpp"

namespace engine::journal {

struct Task {
  std::int64_t key = 0;
  std::string id;
  /// A catalog name, or a definition.
  json::value agent;
  std::optional<std::int64_t> leaf;
  Time created_at;
  Time updated_at;
  /// The last event that the stored messages reflect.
  std::int64_t settled_event_id = 0;
  /// Events up to this one are no longer kept.
  std::int64_t expired_event_id = 0;
  Usage usage;
  WorkspaceChoice workspace;
  /// A sub-agent has its own in `agent::Turn::memory`.
  MemoryAccess memory;
};

std::unexpected<Error> no_such_task(std::string_view task_id);

/// The tasks table, and the answers that belong to a task.
class TaskStore : public TaskDirectory {
 public:
  explicit TaskStore(brain::Database& database) : database_(database) {}

  std::optional<Task> find(std::string_view id);
  std::optional<std::int64_t> key_of(std::string_view id) override {
    return find(id).transform([](const Task& task) { return task.key; });
  }
  Task get(std::int64_t key);
  std::optional<Task> most_recently_active();

  /// Creates the task, or sets the agent of the one that exists.
  Task save(std::string_view id, const json::value& agent, Time now);
  /// The task that holds a sub-agent's conversation, created if it is new. `find` and `list` do not see it.
  Task save_sub_agent(std::string_view id, const json::value& agent, const Task& root);
  void drop_sub_agents(std::int64_t root);
  /// The IANA name that a request gave the task, if any did.
  std::optional<std::string> timezone(std::int64_t task);
  void set_timezone(std::int64_t task, std::string_view name);
  WorkspaceChoice workspace_of(std::int64_t task) override;
  void set_workspace(std::int64_t task, const WorkspaceChoice& workspace);
  /// If that changes what the task sees, it is given the soul anew.
  void set_memory(std::int64_t task, const MemoryAccess& access);

  void set_leaf(std::int64_t task, std::optional<std::int64_t> message);
  void settle(std::int64_t task, std::int64_t event_id, Time now);
  void add_usage(std::int64_t task, const Usage& usage);

  /// The soul that the task was given, which is `first` if it had none.
  std::string soul(std::int64_t task, const std::function<std::string()>& first);
  /// Notes that an item of memory is shown in the task, so that forgetting it reaches the copy.
  void add_recall(std::int64_t task, std::string_view item_id);
  void copy_soul_and_timezone(std::int64_t source, std::int64_t fork);

  /// An answer to a question with an `operation` is remembered for it.
  void add_answer(std::int64_t task, std::string_view request_id, const Question& question, bool granted);
  /// Remembers a permission that nobody had to be asked for.
  void grant(std::int64_t task, std::string_view operation);
  /// Ends the answers that last only until the user says something more.
  void note_user_message(std::int64_t task);
  bool was_answered(std::int64_t task, std::string_view request_id);
  bool was_granted_in_any_task(std::string_view operation);
  std::optional<bool> remembered_permission(std::int64_t task, std::string_view operation);
  std::optional<bool> remembered_answer(std::int64_t task, const Question& question);

 private:
  std::vector<Task> select(std::string_view condition, brain::SqlValues values);
  std::optional<Task> select_one(std::string_view condition, brain::SqlValues values);

  brain::Database& database_;
};

}  // namespace engine::journal

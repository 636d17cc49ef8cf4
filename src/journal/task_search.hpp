#pragma once

// Lists and finds tasks. These read much, so call them on a worker.
//
// Neither a title that comes from a message nor the words of a conversation are stored a second time.
// Forgetting and rewinding therefore reach them with no work of their own.

#include <functional>
#include <limits>
#include <stop_token>
#include <string>
#include <vector>

#include "journal/task_labels.hpp"
#include "journal/task_store.hpp"
#include "security/redactor.hpp"

namespace engine::journal {

/// A task must pass every part.
struct TaskFilter {
  /// Each of its words must be in the title, or in what the user or the assistant wrote.
  std::string text;
  std::map<std::string, std::string> metadata;
  /// It is given the task's id.
  std::function<bool(const std::string&)> accepts;
  /// Its `settled_event_id` is below this.
  std::int64_t before = std::numeric_limits<std::int64_t>::max();
};

struct LabelledTask {
  Task task;
  Labels labels;
};

/// The labels as a client sees them: masked, and with the start of the first message if no title was given.
Labels shown_labels(brain::Database& database, const Task& task, const security::Redactor& redactor);

/// Most recently active first, with their `shown_labels`. On `stop` it returns what it has found.
std::vector<LabelledTask> find_tasks(brain::Database& database, const TaskFilter& filter, std::size_t limit,
                                     const security::Redactor& redactor, const std::stop_token& stop);

}  // namespace engine::journal

#include "recall/forgetting/changes.hpp"

#include <algorithm>

namespace engine::recall {
namespace {

json::array listed(const std::set<std::string>& texts) {
  return json::value_from(texts).as_array();
}

json::object to_json(const BrainChanges& changes) {
  json::array passed;
  for (const auto& [id, task_id] : changes.items_passed) {
    passed.push_back(json::object{{"id", id}, {"task_id", task_id}});
  }
  json::array tasks;
  for (const auto& [task_id, task] : changes.tasks) {
    if (task != TaskChanges()) {
      tasks.push_back(json::object{{"task_id", task_id},
                                   {"messages_erased", listed(task.messages_erased)},
                                   {"messages_changed", listed(task.messages_changed)},
                                   {"recalled_copies", listed(task.recalled_copies)},
                                   {"notes", listed(task.notes)},
                                   {"title_changed", task.title_changed},
                                   {"events", task.events.size()},
                                   {"outputs_erased", listed(task.outputs_erased)},
                                   {"outputs_changed", listed(task.outputs_changed)},
                                   {"errors", listed(task.errors)}});
    }
  }
  return {{"erased", listed(changes.items_erased)},
          {"changed", listed(changes.items_changed)},
          {"passed", std::move(passed)},
          {"tasks", std::move(tasks)},
          {"rules_revoked", listed(changes.rules_revoked)},
          {"rules_left", listed(changes.rules_left)}};
}

}  // namespace

bool BrainChanges::empty() const {
  return items_erased.empty() && items_changed.empty() && items_passed.empty() && rules_revoked.empty() &&
         std::ranges::all_of(tasks, [](const auto& task) { return task.second == TaskChanges(); });
}

json::object to_json(const Changes& changes) {
  json::array copies;
  for (const CopyChanges& copy : changes.copies) {
    json::object described = to_json(copy.changes);
    described["file"] = copy.file_name;
    described["error"] = copy.error.empty() ? json::value() : json::value(copy.error);
    copies.push_back(std::move(described));
  }
  json::array left;
  for (const LeftMessage& message : changes.left) {
    left.push_back(json::object{
        {"task_id", message.task_id},
        {"message_id", message.message_id},
        {"episode_id", message.episode_id.empty() ? json::value() : json::value(message.episode_id)}});
  }
  json::object described = to_json(changes.brain);
  described["left"] = std::move(left);
  described["copies"] = std::move(copies);
  return described;
}

}  // namespace engine::recall

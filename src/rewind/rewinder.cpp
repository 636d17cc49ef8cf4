#include "rewind/rewinder.hpp"

#include <ranges>

#include "base/ids.hpp"
#include "brain/transaction.hpp"
#include "journal/branches.hpp"
#include "permissions/reached_hosts.hpp"

namespace engine::rewind {

Rewinder::Rewinder(agent::Coordinator& coordinator, journal::Journal& journal, memory::Forgetting& forgetting,
                   workspace::Checkpoints& checkpoints, sandbox::Sandbox& sandbox,
                   const agent::Extensions& extensions)
    : coordinator_(coordinator),
      journal_(journal),
      forgetting_(forgetting),
      checkpoints_(checkpoints),
      sandbox_(sandbox),
      extensions_(extensions),
      store_(journal.brain.database()) {}

Async<Result<RewindReport>> Rewinder::rewind(RewindRequest request) {
  // No turn may start in the task until the rewind is over.
  const auto hold = CO_TRY(coordinator_.hold(request.task_id));
  const journal::Task task = journal_.tasks.find(request.task_id).value();
  const auto destination = CO_TRY(find_destination(task, request));
  RewindReport report{.calls = store_.calls_from(task.key, destination.first_effect_message),
                      .hosts = permissions::ReachedHosts(journal_.brain.database())
                                   .since(task.key, destination.first_effect_message)};
  if (request.dry_run) {
    const brain::Transaction rolled_back(journal_.brain.database());
    move(task, destination, report);
  } else {
    co_await sandbox_.stop_jobs(task.id);
    report.id = new_id("rewind");
  }

  const std::int64_t last_message = journal::message_tree(journal_, task.key).rbegin()->first;
  const std::int64_t event_id = journal_.event_ids.take(1);
  workspace::RestoreRequest restoring{.range = destination.checkpoints,
                                      .last_message = last_message,
                                      .force = request.force,
                                      .dry_run = request.dry_run};
  restoring.in_same_commit = [&](std::int64_t checkpoint) {
    store_.add(task.key, *report.id,
               {checkpoint, task.leaf, last_message, move(task, destination, report),
                destination.first_effect_message});
    journal_.tasks.settle(task.key, event_id, journal_.clock.now());
    for (agent::Extension* extension : extensions_) {
      extension->on_rewind(task);
    }
    if (const auto latest = journal_.turns.latest(task.key)) {
      // Otherwise sending its message again would replay the turn that was taken back.
      journal_.turns.mark_end_seen(latest->key);
    }
  };
  report.files = CO_TRY(co_await checkpoints_.restore(std::move(restoring)));
  co_return report;
}

void Rewinder::note_fork(const journal::Task& source, const journal::Task& fork) {
  std::map<std::string, std::int64_t> keys_in_fork;
  for (const auto& [key, message] : journal::message_tree(journal_, fork.key)) {
    keys_in_fork[message.id] = key;
  }
  std::map<std::int64_t, std::int64_t> copies;
  for (const auto& [key, message] : journal::message_tree(journal_, source.key)) {
    if (const auto copy = keys_in_fork.find(message.id); copy != keys_in_fork.end()) {
      copies[key] = copy->second;
    }
  }
  workspace::CheckpointStore(journal_.brain.database()).copy_to_fork(source.key, fork.key, copies);
  store_.copy_to_fork(source.key, fork.key, copies);
  permissions::ReachedHosts(journal_.brain.database()).copy_to_fork(source.key, fork.key, copies);
}

Result<Rewinder::Destination> Rewinder::find_destination(const journal::Task& task,
                                                         const RewindRequest& request) {
  if (request.undo) {
    auto earlier = store_.find(task.key, *request.undo);
    if (!earlier) {
      return fail(ErrorCode::not_found, "`undo` is not a rewind of this task", {{"field", "undo"}});
    }
    return Destination{.leaf = earlier->leaf,
                       .first_later_message = earlier->last_message + 1,
                       .first_effect_message = earlier->last_message + 1,
                       .checkpoints = {.task = task.key, .from_checkpoint = earlier->checkpoint},
                       .set_aside = std::move(earlier->set_aside)};
  }
  const auto found = TRY(journal::find_message(journal_, task, request.message_id.value(), "message_id"));
  if (found.message.role != Role::user) {
    return fail(ErrorCode::validation_failed, "`message_id` must be one of the user's messages",
                {{"field", "message_id"}});
  }
  const std::int64_t first_version = first_version_of(task, found);
  return Destination{.leaf = found.parent,
                     .first_later_message = found.key,
                     .first_effect_message = first_version,
                     .checkpoints = {.task = task.key, .from_message = first_version}};
}

/// An edit leaves the files as they are, so the work of the message that it replaced is still there.
std::int64_t Rewinder::first_version_of(const journal::Task& task, const journal::StoredMessage& message) {
  const journal::MessageTree tree = journal::message_tree(journal_, task.key);
  std::int64_t first = message.key;
  for (const auto& [key, other] : std::views::reverse(tree)) {
    if (key < first && other.parent == message.parent) {
      if (store_.was_rewound_before(task.key, key, first)) {
        break;
      }
      first = key;
    }
  }
  return first;
}

std::set<std::string> Rewinder::move(const journal::Task& task, const Destination& destination,
                                     RewindReport& report) {
  const journal::MessageTree tree = journal::message_tree(journal_, task.key);
  const std::set<std::int64_t> old_path = journal::path_to(tree, task.leaf);
  const std::set<std::int64_t> new_path = journal::path_to(tree, destination.leaf);
  std::set<std::string> were_aside;
  std::vector<std::string> to_set_aside;
  std::vector<std::string> to_bring_back;
  for (const auto& [key, message] : tree) {
    if (old_path.contains(key) != new_path.contains(key)) {
      (old_path.contains(key) ? report.messages_removed : report.messages_restored).push_back(message.id);
    }
    const bool is_aside = forgetting_.is_withdrawn(message.id);
    if (is_aside) {
      were_aside.insert(message.id);
    }
    const bool was_aside_then =
        destination.set_aside ? destination.set_aside->contains(message.id) : is_aside;
    const bool belongs_aside =
        !new_path.contains(key) && (key >= destination.first_later_message || was_aside_then);
    if (is_aside && !belongs_aside) {
      to_bring_back.push_back(message.id);
    } else if (!is_aside && belongs_aside && !journal::is_shared_with_fork(journal_, message.id)) {
      to_set_aside.push_back(message.id);
    }
  }
  report.memory_restored = forgetting_.bring_back(to_bring_back);
  report.memory_removed = forgetting_.set_aside(to_set_aside);
  journal_.tasks.set_leaf(task.key, destination.leaf);
  return were_aside;
}

}  // namespace engine::rewind

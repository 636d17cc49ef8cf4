#include "rewind/rewinder.hpp"

#include <algorithm>

#include "base/ids.hpp"
#include "journal/branches.hpp"
#include "journal/hidden_tasks.hpp"
#include "memory/standing.hpp"
#include "permissions/reached_hosts.hpp"

namespace engine::rewind {
namespace {

/// The moment to go back to.
struct Destination {
  Move move;
  /// Effects are taken back from this message on.
  std::int64_t first_effect_message = 0;
  workspace::CheckpointRange checkpoints;
};

/// An edit leaves the files as they are, so the work of the message that it replaced is still there.
std::int64_t first_version_of(brain::Database& database, std::int64_t task,
                              const journal::StoredMessage& message) {
  std::int64_t first = message.key;
  for (const std::int64_t version :
       database.query_integers("SELECT key FROM messages WHERE task = ? AND parent IS ? AND +key < ? "
                               "ORDER BY +key DESC",
                               {task, message.parent, message.key})) {
    if (RewindStore(database).was_rewound_before(task, version, first)) {
      break;
    }
    first = version;
  }
  return first;
}

Result<Destination> find_destination(journal::Journal& journal, const journal::Task& task,
                                     const RewindRequest& request) {
  brain::Database& database = journal.brain.database();
  Move move{
      .old_leaf = task.leaf,
      .is_rewind = true,
      .last_message =
          database.query_integer("SELECT max(+key) FROM messages WHERE task = ?", {task.key}).value_or(0)};
  if (request.undo) {
    auto earlier = RewindStore(database).find(task.key, *request.undo);
    if (!earlier) {
      return fail(ErrorCode::not_found, "`undo` is not a rewind of this task", {{"field", "undo"}});
    }
    move.new_leaf = earlier->leaf;
    move.first_later_message = earlier->last_message + 1;
    move.aside_before = std::move(earlier->set_aside);
    return Destination{.move = std::move(move),
                       .first_effect_message = earlier->last_message + 1,
                       .checkpoints = {.task = task.key, .from_checkpoint = earlier->checkpoint}};
  }
  const auto found = TRY(journal::find_message(journal, task, request.message_id.value(), "message_id"));
  if (found.message.role != Role::user) {
    return fail(ErrorCode::validation_failed, "`message_id` must be one of the user's messages",
                {{"field", "message_id"}});
  }
  const std::int64_t first_version = first_version_of(database, task.key, found);
  move.new_leaf = found.parent;
  move.first_later_message = found.key;
  return Destination{.move = std::move(move),
                     .first_effect_message = first_version,
                     .checkpoints = {.task = task.key, .from_message = first_version}};
}

/// Tells `report` what becomes of the messages, of memory and of the calls. Returns the ids of the messages
/// that are aside now, sorted.
std::vector<std::string> foresee(brain::Database& database, std::int64_t task, const Destination& destination,
                                 RewindReport& report) {
  MovePlan plan = plan_move(database, task, destination.move);
  memory::AffectedItems items = memory::affected_by(database, plan.to_set_aside, plan.to_bring_back);
  report.messages_removed = std::move(plan.removed);
  report.messages_restored = std::move(plan.restored);
  report.memory_removed = std::move(items.hidden);
  report.memory_restored = std::move(items.shown);
  report.calls = RewindStore(database).calls_from(task, destination.first_effect_message);
  report.hosts = permissions::ReachedHosts(database).since(task, destination.first_effect_message);
  std::ranges::sort(plan.are_aside);
  return std::move(plan.are_aside);
}

}  // namespace

Rewinder::Rewinder(agent::Coordinator& coordinator, journal::Journal& journal, MemoryFollower& memory,
                   workspace::Checkpoints& checkpoints, sandbox::Sandbox& sandbox)
    : coordinator_(coordinator),
      journal_(journal),
      memory_(memory),
      checkpoints_(checkpoints),
      sandbox_(sandbox),
      store_(journal.brain.database()) {}

Async<Result<RewindReport>> Rewinder::rewind(RewindRequest request) {
  // No turn may start in the task until the rewind is over.
  const auto hold = CO_TRY(coordinator_.hold(request.task_id));
  const journal::Task task = journal_.tasks.find(request.task_id).value();
  co_await memory_.catch_up(task.key);
  const Destination destination = CO_TRY(find_destination(journal_, task, request));
  const Move& move = destination.move;

  RewindReport report;
  auto no_fork = co_await journal_.rewrites.lock();
  std::vector<std::string> are_aside = co_await journal::read_off_loop_if(
      journal::is_long_task(journal_.brain.database(), task.key), journal_,
      [&](brain::Database& reader) { return foresee(reader, task.key, destination, report); });
  no_fork.reset();
  if (!request.dry_run) {
    co_await sandbox_.stop_jobs(task.id);
    report.id = new_id("rewind");
  }

  const std::int64_t event_id = journal_.event_ids.take(1);
  workspace::RestoreRequest restoring{.range = destination.checkpoints,
                                      .last_message = move.last_message,
                                      .force = request.force,
                                      .dry_run = request.dry_run};
  restoring.in_same_commit = [&](std::int64_t checkpoint) {
    store_.add(
        task.key, *report.id,
        {checkpoint, task.leaf, move.last_message, std::move(are_aside), destination.first_effect_message});
    journal_.tasks.set_leaf(task.key, move.new_leaf);
    journal_.tasks.settle(task.key, event_id, journal_.clock.now());
    memory_.note(task.key, move);
    if (const auto latest = journal_.turns.latest(task.key)) {
      // Otherwise sending its message again would replay the turn that was taken back.
      journal_.turns.mark_end_seen(latest->key);
    }
  };
  auto restored = co_await checkpoints_.restore(std::move(restoring));
  co_await memory_.catch_up(task.key);
  report.files = CO_TRY(std::move(restored));
  co_return report;
}

Async<> Rewinder::note_fork(std::int64_t source, std::int64_t fork, const journal::MessageCopies& copies) {
  brain::Database& database = journal_.brain.database();
  workspace::CheckpointStore checkpoints(database);
  const auto places = checkpoints.places_in_fork(source, copies);
  co_await journal::write_in_slices(journal_.brain, places, [&](const auto& place) {
    checkpoints.copy_to_fork(place.first, fork, place.second);
  });
  co_await journal::write_in_slices(journal_.brain, copies, [&](const auto& copy) {
    store_.copy_to_fork(source, copy.first, fork, copy.second);
    permissions::ReachedHosts(database).copy_to_fork(source, copy.first, fork, copy.second);
  });
}

}  // namespace engine::rewind

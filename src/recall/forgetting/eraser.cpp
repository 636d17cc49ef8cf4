#include "recall/forgetting/eraser.hpp"

#include "journal/erasure.hpp"
#include "recall/forgetting/brain_copies.hpp"
#include "sandbox/jobs.hpp"

namespace engine::recall {
namespace {

/// It changes whenever an item is stored, gains a source, is corrected or is erased.
auto state_of_memory(const journal::Journal& journal) {
  return std::pair(journal.erasures,
                   journal.brain.database().query_integer("SELECT max(rowid) FROM memory_sources"));
}

/// Reading the sources is most of the work for a person with many facts, so a worker does it. If memory keeps
/// changing meanwhile, the loop does, since nothing can change under it.
Async<Result<Target>> find_target(journal::Journal& journal, const ForgetRequest& request) {
  constexpr int max_attempts = 2;
  for (int attempt = 0; attempt < max_attempts; ++attempt) {
    const auto state = state_of_memory(journal);
    Result<Target> target = co_await journal.brain.read([&](brain::Database& reader) {
      const brain::Transaction snapshot(reader);
      return target_of(reader, request.ids, request.kinds);
    });
    if (state == state_of_memory(journal)) {
      co_return target;
    }
  }
  co_return target_of(journal.brain.database(), request.ids, request.kinds);
}

}  // namespace

// The copies go first. If the Engine is killed on the way, the brain still has the target, and the same
// request can be sent again.
Async<Result<Changes>> Eraser::forget(ForgetRequest request) {
  auto target = CO_TRY(co_await find_target(journal_, request));
  const Erase erase = [&](const BrainStores& stores) { return forget_in(stores, target); };
  Changes changes{.left = target.left};
  changes.copies = co_await erase_in_copies(erase, request.is_dry_run);
  target.asking_task_id = request.asking_task_id;
  BrainErasure erasure = erase_in_brain(erase, request.is_dry_run);
  co_await erase_in_outputs(erasure, request.is_dry_run);
  changes.brain = std::move(erasure.changes);
  co_return co_await scrubbed(std::move(changes), request.is_dry_run);
}

Async<Result<Changes>> Eraser::delete_task(agent::Coordinator& coordinator, std::string task_id,
                                           bool is_dry_run) {
  const auto task = journal_.tasks.find(task_id);
  if (!task) {
    co_return journal::no_such_task(task_id);
  }
  const Erase erase = [&, now = journal_.clock.now()](const BrainStores& stores) {
    return delete_task_in(stores, task_id, task->created_at, now);
  };
  Changes changes;
  changes.copies = co_await erase_in_copies(erase, is_dry_run);
  const auto still_exists = [&] {
    return journal::find_task(journal_.brain.database(), task_id, task->created_at);
  };
  // An idle task may have jobs, and a new turn can begin while the last one is being cancelled.
  for (bool is_idle = is_dry_run; !is_idle && still_exists();) {
    std::ignore = CO_TRY(co_await coordinator.cancel(task_id));
    is_idle = coordinator.status_of(task_id) == agent::TaskStatus::idle;
  }
  if (!still_exists()) {
    co_return journal::no_such_task(task_id);
  }
  BrainErasure erasure = erase_in_brain(erase, is_dry_run);
  // Removing files is quick, and a new task with this id must not get its folder before it is dropped.
  erase_in_saved_outputs(sandbox_.temporary_folder_of(task_id), erasure.outputs.at(task_id), erasure.target,
                         is_dry_run, erasure.changes.tasks.at(task_id));
  if (!is_dry_run) {
    sandbox_.drop_task(task_id);
    for (agent::Extension* extension : extensions_) {
      extension->on_deleted(*task);
    }
  }
  changes.brain = std::move(erasure.changes);
  co_return co_await scrubbed(std::move(changes), is_dry_run);
}

Async<> Eraser::before_end(agent::Turn& turn, agent::Outcome& outcome) {
  Fingerprints cleared;
  // More can be forgotten during the scrub.
  for (Fingerprints pending;
       (pending = journal::pending_erasure(journal_.brain.database(), turn.log->turn().key)) != cleared;) {
    cleared = pending;
    BrainErasure erasure = erase_in_brain(
        [&](const BrainStores& stores) { return clear_open_turn(stores, turn.log->task().key, pending); },
        false);
    if (auto* completed = std::get_if<event::TurnCompleted>(&outcome);
        completed != nullptr && completed->output) {
      const Exposure& at_end = erasure.outputs.at(turn.task_id()).unnamed;
      journal::censor_value(completed->output->value, cutter_for(erasure.target, at_end, Author::model));
    }
    co_await erase_in_outputs(erasure, false);
    if (const auto done = co_await memory_.scrub(); !done) {
      log::warning("agent", done.error().message, {.task_id = turn.task_id()});
    }
  }
}

Async<std::vector<CopyChanges>> Eraser::erase_in_copies(Erase erase, bool is_dry_run) {
  std::vector<CopyChanges> copies;
  for (const fs::path& copy : copies_of(journal_.brain.file())) {
    const auto lock = co_await files_.lock();
    CopyChanges changed = co_await workers_.run(
        [&] { return erase_in_copy(copy, erase, is_dry_run, journal_.clock, journal_.redactor); });
    if (!changed.error.empty()) {
      log::warning("memory", "an erasure did not reach a copy of the brain",
                   {.extra = {{"file", changed.file_name}, {"cause", changed.error}}});
    }
    if (!changed.error.empty() || !changed.changes.empty()) {
      copies.push_back(std::move(changed));
    }
  }
  co_return copies;
}

BrainErasure Eraser::erase_in_brain(const Erase& erase, bool is_dry_run) {
  brain::Database& database = journal_.brain.database();
  brain::Transaction transaction(database, brain::Durability::synced);
  if (is_dry_run) {
    DetachedStores detached(database, journal_.clock, journal_.redactor);
    return erase({database, detached.forgetting(), memory_.working(), /*writes_notes=*/false});
  }
  BrainErasure erasure = erase({database, memory_.forgetting(), memory_.working()});
  telemetry_.drop_messages();
  transaction.commit();
  ++journal_.erasures;
  return erasure;
}

Async<> Eraser::erase_in_outputs(BrainErasure& erasure, bool is_dry_run) {
  const auto lock = co_await files_.lock();
  std::map<std::string, fs::path> folders;
  for (const auto& [task_id, outputs] : erasure.outputs) {
    folders[task_id] = sandbox_.temporary_folder_of(task_id);
    if (!is_dry_run && outputs.unnamed.has_seen) {
      const Exposure later{.has_seen = true, .supplied = outputs.unnamed.supplied};
      for (const auto& job : sandbox_.jobs().of_task(task_id)) {
        json::value title(job->title);
        journal::censor_value(title, cutter_for(erasure.target, later, Author::model));
        job->title = title.as_string();
      }
    }
  }
  co_await workers_.run([&] {
    for (const auto& [task_id, folder] : folders) {
      erase_in_saved_outputs(folder, erasure.outputs.at(task_id), erasure.target, is_dry_run,
                             erasure.changes.tasks.at(task_id));
    }
  });
}

Async<Result<Changes>> Eraser::scrubbed(Changes changes, bool is_dry_run) {
  if (!is_dry_run) {
    CO_TRY(co_await memory_.scrub());
  }
  co_return changes;
}

}  // namespace engine::recall

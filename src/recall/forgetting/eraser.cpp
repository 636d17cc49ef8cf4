#include "recall/forgetting/eraser.hpp"

#include "journal/hidden_tasks.hpp"
#include "observability/event_table.hpp"
#include "recall/corrections/follow_up.hpp"
#include "recall/forgetting/brain_copies.hpp"
#include "sandbox/jobs.hpp"

namespace engine::recall {
namespace {

constexpr std::chrono::seconds time_between_resumptions{3};

using NotesByTask = std::map<std::string, std::vector<memory::Note>>;

/// Only the loop's connection can see volatile notes.
Async<NotesByTask> read_volatile_notes(const memory::WorkingMemory& notes) {
  NotesByTask found;
  TimeSlice slice;
  for (const std::string& task_id : notes.task_ids()) {
    found[task_id] = notes.versions(task_id);
    co_await slice.yield_if_spent();
  }
  co_return found;
}

/// Volatile notes must not reach the disk as stored steps, so this takes theirs out of the list, and at once.
Async<> cut_volatile_notes(memory::WorkingMemory& notes, std::vector<ErasureStep>& steps) {
  TimeSlice slice;
  for (const ErasureStep& next : steps) {
    if (const auto* cut = std::get_if<step::CutNote>(&next)) {
      notes.replace(cut->task_id, cut->before, cut->after);
      co_await slice.yield_if_spent();
    }
  }
  co_await off_loop([&] {
    std::erase_if(steps, [](const ErasureStep& next) { return std::holds_alternative<step::CutNote>(next); });
  });
}

}  // namespace

Eraser::Eraser(memory::Memory& memory, journal::Journal& journal, sandbox::Sandbox& sandbox,
               WorkerPool& workers, observability::Telemetry& telemetry, const agent::Extensions& extensions)
    : memory_(memory),
      journal_(journal),
      sandbox_(sandbox),
      workers_(workers),
      telemetry_(telemetry),
      extensions_(extensions),
      tasks_to_drop_(journal::hidden_tasks(journal.brain.database())) {}

Async<Result<Changes>> Eraser::forget(ForgetRequest request) {
  Result<Changes> changes = co_await forget_items(std::move(request));
  if (!changes && changes.error().code == ErrorCode::not_found) {
    // A request that failed may have erased it, and the client now takes it to be gone.
    CO_TRY(co_await memory_.finish_scrub());
  }
  co_return changes;
}

// The copies and the saved outputs go first. If the Engine is killed on the way, the brain still has the
// target, and the same request can be sent again.
Async<Result<Changes>> Eraser::forget_items(ForgetRequest request) {
  auto lock = co_await journal_.rewrites.lock();
  co_await finish_interrupted();
  Changes changes;
  if (!copies_of(journal_.brain.file()).empty()) {
    Target target = CO_TRY(co_await journal_.brain.read([&](brain::Database& reader) {
      const brain::Transaction snapshot(reader);
      return target_of(reader, request.ids, request.kinds);
    }));
    changes.copies = co_await erase_in_copies(
        [&](const BrainReader& copy) { return forget_in(copy, target); }, request.is_dry_run);
    co_await off_loop([&] { target = {}; });
  }
  const Plan plan = [&](const BrainReader& brain) -> Result<BrainErasure> {
    Target target = TRY(target_of(brain.database, request.ids, request.kinds));
    target.asking_task_id = request.asking_task_id;
    return forget_in(brain, std::move(target));
  };
  BrainErasure erasure = CO_TRY(co_await erase_in_brain(plan, request.is_dry_run));
  lock.reset();
  co_return co_await answer_with(std::move(changes), std::move(erasure), request.is_dry_run);
}

Async<Result<Changes>> Eraser::delete_task(agent::Coordinator& coordinator, std::string task_id,
                                           bool is_dry_run) {
  const auto task = journal_.tasks.find(task_id);
  if (!task) {
    // If storage failed in the middle of a deletion, sending it again must finish that.
    CO_TRY(co_await resume());
    co_return journal::no_such_task(task_id);
  }
  const Plan plan = [&, now = journal_.clock.now()](const BrainReader& brain) {
    return delete_task_in(brain, task_id, task->created_at, now);
  };
  Changes changes;
  Result<BrainErasure> erasure;
  {
    const auto lock = co_await journal_.rewrites.lock();
    co_await finish_interrupted();
    changes.copies = co_await erase_in_copies(plan, is_dry_run);
    if (is_dry_run) {
      erasure = co_await erase_in_brain(plan, /*is_dry_run=*/true);
    }
  }
  // An idle task may have jobs, and a new turn can begin at any time until the task is hidden.
  for (bool is_busy = !is_dry_run;
       is_busy && journal::find_task(journal_.brain.database(), task_id, task->created_at);) {
    std::ignore = CO_TRY(co_await coordinator.cancel(task_id));
    const auto lock = co_await journal_.rewrites.lock();
    if (auto deleted = co_await delete_idle_task(coordinator, *task, plan)) {
      erasure = std::move(deleted);
      is_busy = false;
    }
  }
  if (!erasure.value().deleted_task) {
    co_return journal::no_such_task(task_id);
  }
  co_return co_await answer_with(std::move(changes), std::move(*erasure), is_dry_run);
}

Async<> Eraser::run(std::stop_token stop) {
  do {
    const std::int64_t erasures = journal_.erasures;
    if (const Result<> resumed = co_await resume(); !resumed) {
      log::warning("memory", "an erasure is not finished yet",
                   {.extra = {{"cause", resumed.error().message}}});
    } else if (erasures == journal_.erasures) {
      co_await journal_.erasure_announced.wait(stop);
    }
  } while (co_await sleep_for(time_between_resumptions, stop));
}

Async<Result<>> Eraser::resume() {
  try {
    auto lock = co_await journal_.rewrites.lock();
    co_await finish_interrupted();
    lock.reset();
    co_return co_await memory_.finish_scrub();
  } catch (const brain::StorageError& failure) {
    co_return std::unexpected(failure.to_error());
  }
}

Async<> Eraser::settle() {
  co_await wait_for_erasure(memory_, journal_);
  brain::Database& database = journal_.brain.database();
  while (const auto turn = journal::uncleared_turn(database)) {
    const Plan plan = [&](const BrainReader& brain) { return clear_turn(brain, *turn); };
    BrainErasure erasure = (co_await erase_in_brain(plan, /*is_dry_run=*/false)).value();
    journal::drop_pending_erasure(database, *turn);
    co_await off_loop([&] { erasure = {}; });
  }
}

Async<> Eraser::prepare(agent::Turn& /*turn*/) {
  if (journal::uncleared_turn(journal_.brain.database())) {
    const auto lock = co_await journal_.rewrites.lock();
    co_await finish_interrupted();
  }
}

Async<> Eraser::before_end(agent::Turn& turn, agent::Outcome& outcome) {
  const Plan plan = [key = turn.log->turn().key](const BrainReader& brain) { return clear_turn(brain, key); };
  // More can be forgotten during the scrub.
  for (std::int64_t cleared = 0;;) {
    co_await wait_for_erasure(memory_, journal_);
    const std::int64_t pending =
        journal::count_pending_erasure(journal_.brain.database(), turn.log->turn().key);
    if (std::exchange(cleared, pending) == pending) {
      co_return;
    }
    auto lock = co_await journal_.rewrites.lock();
    BrainErasure erasure = (co_await erase_in_brain(plan, /*is_dry_run=*/false)).value();
    lock.reset();
    if (auto* completed = std::get_if<event::TurnCompleted>(&outcome);
        completed != nullptr && completed->output) {
      const Exposure& at_end = erasure.outputs.at(turn.task_id()).unnamed;
      journal::censor_value(completed->output->value, cutter_for(erasure.target, at_end, Author::model));
    }
    if (const auto done = co_await answer_with({}, std::move(erasure), /*is_dry_run=*/false); !done) {
      log::warning("agent", done.error().message, {.task_id = turn.task_id()});
    }
  }
}

Async<> Eraser::finish_interrupted() {
  co_await wait_for_erasure(memory_, journal_);
  co_await drop_deleted_tasks();
  co_await settle();
  co_await finish_corrections(memory_, journal_);
}

Async<std::vector<CopyChanges>> Eraser::erase_in_copies(Plan plan, bool is_dry_run) {
  std::vector<CopyChanges> copies;
  for (const fs::path& copy : copies_of(journal_.brain.file())) {
    CopyChanges changed = co_await workers_.run(
        [&] { return erase_in_copy(copy, plan, is_dry_run, journal_.clock, journal_.redactor); });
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

Async<Result<BrainErasure>> Eraser::erase_in_brain(Plan plan, bool is_dry_run,
                                                   std::function<Result<>()> begin) {
  if (is_dry_run) {
    co_return co_await plan_and_erase_outputs(std::move(plan), is_dry_run);
  }
  const auto gate = co_await memory_.gate().lock();
  co_await finish_erasure(memory_, journal_);
  // Whoever has read memory before now must not write what follows from that behind the plan's back.
  journal_.announce_erasure();
  BrainErasure erasure = CO_TRY(co_await plan_and_erase_outputs(std::move(plan), is_dry_run));
  if (memory_.working().is_volatile()) {
    co_await cut_volatile_notes(memory_.working(), erasure.steps);
  }
  const Result<> begun = co_await store_steps(journal_.brain, std::move(erasure.steps), [&]() -> Result<> {
    TRY(begin ? begin() : Result<>());
    // A provider's error can quote any conversation.
    observability::EventTable(journal_.brain.database()).drop_messages();
    telemetry_.drop_messages();
    return {};
  });
  co_await finish_erasure(memory_, journal_);
  CO_TRY(begun);
  co_return erasure;
}

Async<Result<BrainErasure>> Eraser::plan_and_erase_outputs(Plan plan, bool is_dry_run) {
  std::optional<NotesByTask> volatile_notes;
  if (memory_.working().is_volatile()) {
    volatile_notes = co_await read_volatile_notes(memory_.working());
  }
  BrainErasure erasure = CO_TRY(co_await journal_.brain.read([&](brain::Database& reader) {
    const brain::Transaction snapshot(reader);
    const memory::WorkingMemory stored_notes(reader, journal_.clock);
    const auto notes_of = [&](const std::string& task_id) {
      return volatile_notes ? (*volatile_notes)[task_id] : stored_notes.versions(task_id);
    };
    return plan({reader, notes_of});
  }));
  co_await erase_in_outputs(erasure, is_dry_run);
  co_return erasure;
}

Async<> Eraser::erase_in_outputs(BrainErasure& erasure, bool is_dry_run) {
  std::map<std::string, fs::path> folders;
  TimeSlice slice;
  for (const auto& [task_id, outputs] : erasure.outputs) {
    folders[task_id] = sandbox_.temporary_folder_of(task_id);
    if (!is_dry_run && outputs.unnamed.has_seen) {
      const Exposure later{.has_seen = true, .supplied = outputs.unnamed.supplied};
      for (const auto& job : sandbox_.jobs().of_task(task_id)) {
        job->title = journal::censored(job->title, cutter_for(erasure.target, later, Author::model));
      }
    }
    co_await slice.yield_if_spent();
  }
  co_await workers_.run([&] {
    for (const auto& [task_id, folder] : std::exchange(folders, {})) {
      erase_in_saved_outputs(folder, erasure.outputs.at(task_id), erasure.target, is_dry_run,
                             erasure.changes.tasks.at(task_id));
    }
  });
}

Async<Result<BrainErasure>> Eraser::delete_idle_task(agent::Coordinator& coordinator, journal::Task task,
                                                     Plan plan) {
  brain::Database& database = journal_.brain.database();
  const auto check_idle = [&]() -> Result<> {
    if (!journal::find_task(database, task.id, task.created_at) ||
        coordinator.status_of(task.id) != agent::TaskStatus::idle) {
      return fail(ErrorCode::task_busy, "the task has changed");
    }
    return {};
  };
  const auto hide = [&]() -> Result<> {
    TRY(check_idle());
    journal::hide_task(database, task.key);
    tasks_to_drop_.push_back(task.key);
    // The id is free from here on, and a new task that takes it must not get this one's folders.
    sandbox_.drop_task(task.id);
    tell_of_deletion(task);
    return {};
  };
  CO_TRY(check_idle());
  BrainErasure erasure = CO_TRY(co_await erase_in_brain(std::move(plan), /*is_dry_run=*/false, hide));
  co_await drop_deleted_tasks();
  co_return erasure;
}

Async<> Eraser::drop_deleted_tasks() {
  brain::Database& database = journal_.brain.database();
  // Half a fork has copies of messages, which no erasure would find.
  std::ranges::copy(journal::take_abandoned_tasks(database), std::back_inserter(tasks_to_drop_));
  for (; !tasks_to_drop_.empty(); tasks_to_drop_.pop_back()) {
    const std::int64_t key = tasks_to_drop_.back();
    if (std::ranges::count(journal::hidden_tasks(database), key) > 0) {
      const journal::Task hidden = journal_.tasks.get(key);
      co_await journal::drop_hidden_task(journal_, key);
      // What is kept by the task's key, such as the contents of checkpoints, can be collected only now.
      tell_of_deletion(hidden);
    }
    database.execute("UPDATE memory_state SET unscrubbed = unscrubbed + 1");
  }
}

void Eraser::tell_of_deletion(const journal::Task& task) const {
  for (agent::Extension* extension : extensions_) {
    extension->on_deleted(task);
  }
}

Async<Result<Changes>> Eraser::answer_with(Changes changes, BrainErasure erasure, bool is_dry_run) {
  changes.brain = std::move(erasure.changes);
  changes.left = std::move(erasure.target.left);
  co_await off_loop([&] { erasure = {}; });
  if (!is_dry_run) {
    CO_TRY(co_await memory_.scrub());
  }
  co_return changes;
}

}  // namespace engine::recall

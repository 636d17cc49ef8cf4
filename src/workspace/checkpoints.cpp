#include "workspace/checkpoints.hpp"

#include <algorithm>
#include <ranges>

#include "base/log.hpp"
#include "base/text.hpp"
#include "brain/transaction.hpp"

namespace engine::workspace {
namespace {

constexpr auto collecting_interval = std::chrono::days(1);

bool is_listed_as_changed(const sandbox::FileState& state) {
  return state.kind == sandbox::FileKind::file || state.kind == sandbox::FileKind::link ||
         state.kind == sandbox::FileKind::too_large;
}

std::unexpected<Error> cannot_restore(const Error& cause) {
  return fail(ErrorCode::unavailable, "The files cannot be restored now: " + cause.message,
              {{"reason", "checkpoints"}});
}

/// The history that `steps` take back, as far as they show it.
FileHistory history_behind(const sandbox::FileChanges& steps) {
  FileHistory history(1);
  for (const sandbox::FileChange& step : steps) {
    history.front().changes.push_back({step.path, step.after, step.before});
  }
  return history;
}

}  // namespace

Checkpoints::Checkpoints(Executor executor, brain::Database& database, TaskDirectory& tasks,
                         const Clock& clock, sandbox::Sandbox& sandbox, fs::path folder, Duration lifetime)
    : background_(std::move(executor)),
      database_(database),
      tasks_(tasks),
      clock_(clock),
      lifetime_(lifetime),
      store_(database),
      helper_(sandbox, std::move(folder)),
      recordings_(background_.executor(), database, tasks, clock, helper_, helper_mutex_) {}

void Checkpoints::start() {
  recordings_.recover();
  background_.spawn(clean_up());
}

Async<std::unique_ptr<sandbox::WriteObserver>> Checkpoints::record(TaskPosition position,
                                                                   bool writes_unrecorded,
                                                                   std::stop_token stop) {
  if (lifetime_ == Duration::zero()) {
    store_.add(position, {.gap = "no checkpoint was taken: checkpoints are turned off (CHECKPOINT_DAYS=0)"},
               clock_.now());
    co_return nullptr;
  }
  co_return co_await recordings_.begin_call(position, writes_unrecorded, stop);
}

Async<std::vector<std::string>> Checkpoints::files_changed(TaskPosition position) {
  std::vector<std::string> paths;
  for (NetChange& net : net_changes(store_.sure_of_turn(position))) {
    if (is_listed_as_changed(net.change.before) || is_listed_as_changed(net.change.after)) {
      paths.push_back(std::move(net.change.path));
    }
  }
  if (paths.empty()) {
    co_return paths;
  }
  background_.spawn(clean_up());
  auto unignored = co_await without_ignored(position.task, paths);
  co_return unignored ? std::move(*unignored) : std::move(paths);
}

Async<Result<std::string>> Checkpoints::diff(fs::path root, bool as_binary, sandbox::FileChanges changes) {
  const auto lock = co_await helper_mutex_.lock();
  co_return co_await helper_.diff(root, as_binary, changes);
}

Async<Result<RestorePlan>> Checkpoints::restore(RestoreRequest request) {
  const std::int64_t task = request.range.task;
  co_await recordings_.flush(task);
  const auto lock = co_await helper_mutex_.lock();
  if (auto finished = co_await finish_pending(); !finished) {
    co_return cannot_restore(finished.error());
  }
  FileHistory history = store_.in_range(request.range);
  auto planned = co_await plan(history, request);
  if (!planned || request.dry_run) {
    co_return planned;
  }

  std::int64_t own = 0;
  {
    brain::Transaction transaction(database_, brain::Durability::synced);
    own = store_.add({.task = task, .message = request.last_message}, {.changes = planned->steps},
                     clock_.now());
    store_.mark_pending(own);
    request.in_same_commit(own);
    transaction.commit();
  }
  const auto failures = co_await take_steps(own, planned->steps, history, request.force);
  if (!failures) {
    co_return fail(ErrorCode::unavailable,
                   "The conversation was rewound, and the files will follow at the next rewind or start: " +
                       failures.error().message,
                   {{"reason", "checkpoints"}});
  }
  std::erase_if(planned->steps,
                [&](const sandbox::FileChange& step) { return failures->contains(step.path); });
  for (const auto& [path, cause] : *failures) {
    if (cause.empty()) {
      planned->conflicts.insert(path);
    } else {
      planned->not_restored[path] = cause;
    }
  }
  co_return planned;
}

void Checkpoints::drop_task(std::int64_t task) {
  background_.spawn(clean_up_after(task));
}

Async<Result<RestorePlan>> Checkpoints::plan(const FileHistory& history, const RestoreRequest& request) {
  const std::int64_t latest = store_.latest_key();
  auto wanted = paths_to_inspect(history);
  Result<PresentPaths> present;
  if (!wanted.empty()) {
    present = co_await helper_.inspect(std::move(wanted));
  }
  if (!present) {
    co_return cannot_restore(present.error());
  }
  if (request.dry_run) {
    // The task's jobs write on during a dry run, and what they wrote since `history` is no conflict.
    co_await recordings_.flush_logs(request.range.task);
    const FileHistory newer = store_.in_range({.task = request.range.task, .from_checkpoint = latest + 1});
    for (const NetChange& net : net_changes(newer)) {
      if (const auto path = present->find(net.change.path); path != present->end() && !net.is_mixed) {
        path->second.state = net.change.before;
      }
    }
  }
  co_return plan_restore(history, *present, request.force);
}

Async<Result<>> Checkpoints::finish_pending() {
  while (const auto pending = store_.oldest_pending()) {
    const auto& [checkpoint, steps] = *pending;
    const FileHistory history = history_behind(steps);
    const auto failures = CO_TRY(co_await take_steps(checkpoint, steps, history, false));
    for (const auto& [path, cause] : failures) {
      log::warning("checkpoints", "a file was not restored: " + (cause.empty() ? "it is a conflict" : cause),
                   {.extra = {{"path", to_valid_utf8(path)}}});
    }
  }
  co_return Result<>();
}

Async<Result<RestoreFailures>> Checkpoints::take_steps(std::int64_t checkpoint, sandbox::FileChanges steps,
                                                       const FileHistory& history, bool force) {
  Result<RestoreFailures> failures;
  if (!steps.empty()) {
    failures = co_await helper_.restore(steps);
  }
  if (!failures) {
    co_return failures;
  }
  const auto failed = std::views::keys(*failures);
  const sandbox::FileChanges reverted =
      failed.empty() ? sandbox::FileChanges()
                     : steps_to_revert(history, steps, {failed.begin(), failed.end()}, force);
  if (!reverted.empty()) {
    const auto not_reverted = CO_TRY(co_await helper_.restore(reverted));
    for (const sandbox::FileChange& step : reverted) {
      if (!not_reverted.contains(step.path)) {
        failures->emplace(step.path, "");
      }
    }
  }
  std::erase_if(steps, [&](const sandbox::FileChange& step) { return failures->contains(step.path); });
  store_.finish_pending(checkpoint, steps);
  co_return failures;
}

Async<> Checkpoints::clean_up_after(std::int64_t task) {
  co_await recordings_.await_end(task);
  co_await clean_up();
}

Async<> Checkpoints::clean_up() {
  const auto lock = co_await helper_mutex_.lock();
  Result<> cleaned = co_await finish_pending();
  if (cleaned && store_.needs_collecting(clock_.now() - std::min<Duration>(lifetime_, collecting_interval))) {
    // Set first, so that a task deleted meanwhile asks for another round.
    store_.set_collected(clock_.now());
    cleaned = co_await recordings_.collect(store_.expire_before(clock_.now() - lifetime_));
  }
  if (!cleaned) {
    log::warning("checkpoints", "the checkpoints could not be tidied: " + cleaned.error().message);
  }
}

}  // namespace engine::workspace

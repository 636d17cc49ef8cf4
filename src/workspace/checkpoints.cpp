#include "workspace/checkpoints.hpp"

#include <algorithm>
#include <ranges>

#include "base/log.hpp"
#include "base/off_loop.hpp"
#include "base/text.hpp"
#include "brain/transaction.hpp"

namespace engine::workspace {
namespace {

constexpr auto collecting_interval = std::chrono::days(1);

bool is_listed_as_changed(const sandbox::FileState& state) {
  return state.kind == sandbox::FileKind::file || state.kind == sandbox::FileKind::link ||
         state.kind == sandbox::FileKind::too_large;
}

std::vector<std::string> paths_changed_by(const TaskPosition& position, brain::Database& database) {
  std::vector<std::string> paths;
  for (NetChange& net : net_changes(CheckpointStore(database).sure_of_turn(position))) {
    if (is_listed_as_changed(net.change.before) || is_listed_as_changed(net.change.after)) {
      paths.push_back(std::move(net.change.path));
    }
  }
  return paths;
}

/// What a job wrote after the history that a dry run looks at is no conflict.
void set_back(PresentPaths& present, const FileHistory& newer) {
  for (const NetChange& net : net_changes(newer)) {
    if (const auto path = present.find(net.change.path); path != present.end() && !net.is_mixed) {
      path->second.state = net.change.before;
    }
  }
}

void add_failures(RestorePlan& plan, const RestoreFailures& failures) {
  for (const auto& [path, cause] : failures) {
    if (cause.empty()) {
      plan.conflicts.insert(path);
    } else {
      plan.not_restored[path] = cause;
    }
  }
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

Checkpoints::Checkpoints(Executor executor, brain::Brain& brain, TaskDirectory& tasks, const Clock& clock,
                         sandbox::Sandbox& sandbox, fs::path folder, Duration lifetime)
    : background_(std::move(executor)),
      brain_(brain),
      tasks_(tasks),
      clock_(clock),
      lifetime_(lifetime),
      store_(brain.database()),
      helper_(sandbox, std::move(folder)),
      recordings_(background_.executor(), brain, tasks, clock, helper_, helper_mutex_) {}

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
  if (store_.bytes_of_turn(position) < large_input_bytes) {
    paths = paths_changed_by(position, brain_.database());
  } else {
    paths = co_await brain_.read([&](brain::Database& reader) { return paths_changed_by(position, reader); });
  }
  if (paths.empty()) {
    co_return paths;
  }
  background_.spawn(clean_up());
  auto unignored = co_await without_ignored(position.task, paths);
  co_return unignored ? std::move(*unignored) : std::move(paths);
}

Async<Result<std::string>> Checkpoints::diff(fs::path root, bool as_binary, std::string change_fields) {
  const auto lock = co_await helper_mutex_.lock();
  co_return co_await helper_.diff(root, as_binary, std::move(change_fields));
}

Async<Result<RestorePlan>> Checkpoints::restore(RestoreRequest request) {
  co_await recordings_.flush(request.range.task);
  const auto lock = co_await helper_mutex_.lock();
  if (auto finished = co_await finish_pending(); !finished) {
    co_return cannot_restore(finished.error());
  }
  request.range.to_checkpoint = store_.latest_key();
  FileHistory history = co_await brain_.read(
      [&](brain::Database& reader) { return CheckpointStore(reader).in_range(request.range); });
  auto restored = co_await restore_history(history, request);
  co_await off_loop([&] { history.clear(); });
  co_return restored;
}

Async<Result<RestorePlan>> Checkpoints::restore_history(const FileHistory& history,
                                                        const RestoreRequest& request) {
  auto planned = co_await plan(history, request);
  if (!planned || request.dry_run) {
    co_return planned;
  }

  std::int64_t own = 0;
  {
    EncodedCheckpoint steps{.is_pending = true};
    steps.changes = co_await off_loop([&] { return sandbox::to_fields(planned->steps); });
    co_await store_.store_parts(steps);
    brain::Transaction transaction(brain_.database(), brain::Durability::synced);
    own = store_.add({.task = request.range.task, .message = request.last_message}, steps, clock_.now());
    request.in_same_commit(own);
    transaction.commit();
  }
  auto failures = co_await take_steps(own, planned->steps, history, request.force);
  if (!failures) {
    co_return fail(ErrorCode::unavailable,
                   "The conversation was rewound, and the files will follow at the next rewind or start: " +
                       failures.error().message,
                   {{"reason", "checkpoints"}});
  }
  co_await off_loop([&] { add_failures(*planned, std::exchange(*failures, {})); });
  co_return planned;
}

void Checkpoints::drop_task(std::int64_t task) {
  background_.spawn(clean_up_after(task));
}

Async<Result<RestorePlan>> Checkpoints::plan(const FileHistory& history, const RestoreRequest& request) {
  auto present = co_await helper_.inspect(history);
  if (!present) {
    co_return cannot_restore(present.error());
  }
  if (request.dry_run) {
    // The task's jobs write on during a dry run.
    co_await recordings_.flush_logs(request.range.task);
    const CheckpointRange newer{.task = request.range.task,
                                .from_checkpoint = request.range.to_checkpoint + 1};
    co_await brain_.read(
        [&](brain::Database& reader) { set_back(*present, CheckpointStore(reader).in_range(newer)); });
  }
  co_return co_await off_loop(
      [&] { return plan_restore(history, std::exchange(*present, {}), request.force); });
}

Async<Result<>> Checkpoints::finish_pending() {
  while (const auto checkpoint = store_.oldest_pending()) {
    sandbox::FileChanges steps;
    FileHistory history;
    co_await brain_.read([&](brain::Database& reader) {
      steps = CheckpointStore(reader).changes_of(*checkpoint);
      history = history_behind(steps);
    });
    const auto failures = CO_TRY(co_await take_steps(*checkpoint, steps, history, false));
    TimeSlice slice;
    for (const auto& [path, cause] : failures) {
      log::warning("checkpoints", "a file was not restored: " + (cause.empty() ? "it is a conflict" : cause),
                   {.extra = {{"path", to_valid_utf8(path)}}});
      co_await slice.yield_if_spent();
    }
  }
  co_return Result<>();
}

Async<Result<RestoreFailures>> Checkpoints::take_steps(std::int64_t checkpoint, sandbox::FileChanges& steps,
                                                       const FileHistory& history, bool force) {
  RestoreFailures failures;
  if (!steps.empty()) {
    failures = CO_TRY(co_await helper_.restore(steps));
  }
  if (failures.empty()) {
    store_.finish_pending(checkpoint);
    co_return failures;
  }
  const sandbox::FileChanges reverted = co_await off_loop([&] {
    const auto failed = std::views::keys(failures);
    return steps_to_revert(history, steps, {failed.begin(), failed.end()}, force);
  });
  RestoreFailures not_reverted;
  if (!reverted.empty()) {
    not_reverted = CO_TRY(co_await helper_.restore(reverted));
  }
  EncodedCheckpoint done;
  done.changes = co_await off_loop([&] {
    for (const sandbox::FileChange& step : reverted) {
      if (!not_reverted.contains(step.path)) {
        failures.emplace(step.path, "");
      }
    }
    std::erase_if(steps, [&](const sandbox::FileChange& step) { return failures.contains(step.path); });
    return sandbox::to_fields(steps);
  });
  co_await store_.store_parts(done);
  store_.finish_pending(checkpoint, done);
  co_return failures;
}

Async<> Checkpoints::expire_old() {
  const Time limit = clock_.now() - lifetime_;
  const std::vector<std::int64_t> expired = co_await brain_.read(
      [limit](brain::Database& reader) { return CheckpointStore(reader).taken_before(limit); });
  TimeSlice slice;
  for (const std::int64_t checkpoint : expired) {
    store_.expire(checkpoint);
    co_await slice.yield_if_spent();
  }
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
    co_await expire_old();
    cleaned = co_await recordings_.collect();
  }
  if (!cleaned) {
    log::warning("checkpoints", "the checkpoints could not be tidied: " + cleaned.error().message);
  }
}

}  // namespace engine::workspace

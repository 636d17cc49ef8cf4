#include "workspace/recordings.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/ids.hpp"
#include "base/log.hpp"
#include "brain/transaction.hpp"
#include "sandbox/view.hpp"
#include "sandbox/writes/write_log.hpp"

namespace engine::workspace {
namespace {

using namespace std::chrono_literals;

/// A recorder answers at once, unless it is copying a large folder.
constexpr auto recorder_timeout = 60s;

std::string read_from(const fs::path& path, std::int64_t offset) {
  std::ostringstream bytes;
  if (std::ifstream file(path, std::ios::binary); file.seekg(offset)) {
    bytes << file.rdbuf();
  }
  return std::move(bytes).str();
}

/// Drops the differences between two snapshots that recorded writes account for.
void drop_recorded(sandbox::FileChanges& differences, const FileHistory& recorded) {
  std::map<std::string, sandbox::FileChange> by_path;
  for (NetChange& net : net_changes(recorded)) {
    by_path.emplace(net.change.path, net.change);
  }
  // A snapshot has only a fingerprint of what it leaves out, such as an ignored file.
  const auto agrees = [](const sandbox::FileState& seen, const sandbox::FileState& state) {
    return !seen.is_kept() || seen == state;
  };
  std::erase_if(differences, [&](const sandbox::FileChange& difference) {
    const auto change = by_path.find(difference.path);
    return change != by_path.end() && agrees(difference.before, change->second.before) &&
           agrees(difference.after, change->second.after);
  });
}

/// A snapshot covers all the allowed roots. `roots` are those of a task, or empty if it has chosen none.
Checkpoint limited_to(Checkpoint checkpoint, const std::vector<fs::path>& roots) {
  std::erase_if(checkpoint.changes, [&](const sandbox::FileChange& change) {
    return !roots.empty() && !sandbox::lies_within_any(change.path, roots);
  });
  return checkpoint;
}

}  // namespace

class Recordings::Call : public sandbox::WriteObserver {
 public:
  Call(Recordings& recordings, const TaskPosition& position) : recordings_(recordings), position_(position) {}
  ~Call() override {
    if (unrecorded) {
      unrecorded->is_running = false;
      unrecorded->changed.notify_all();
    }
  }

  std::vector<FileDescriptor> begin_recording() override { return recordings_.attach_recorder(position_); }

  /// Set if the call writes unrecorded.
  std::shared_ptr<Recording> unrecorded;

 private:
  Recordings& recordings_;
  TaskPosition position_;
};

void Recordings::recover() {
  last_before_snapshot_ = store_.latest_key();
  for (StoredRecording& stored : store_.recordings()) {
    const auto recording = recordings_.emplace_back(std::make_shared<Recording>());
    static_cast<StoredRecording&>(*recording) = std::move(stored);
    // Count one flush as pending, so that `flush` waits for the old recorder.
    recording->flushes_asked = 1;
    background_.spawn(await_old_recorder(recording));
  }
}

Async<std::unique_ptr<sandbox::WriteObserver>> Recordings::begin_call(TaskPosition position,
                                                                      bool writes_unrecorded,
                                                                      std::stop_token stop) {
  // A job's writes must come before the call's in the history.
  co_await advance(position);
  auto call = std::make_unique<Call>(*this, position);
  if (writes_unrecorded) {
    call->unrecorded = add(position);
    co_await take_snapshot(call->unrecorded, stop);
  }
  co_return call;
}

Async<> Recordings::flush(std::int64_t task) {
  co_await flush_logs(of_task(task));
  if (std::ranges::any_of(of_task(task), &Recording::needs_snapshot)) {
    co_await take_snapshot(nullptr, {});
  }
}

Async<> Recordings::advance(TaskPosition position) {
  co_await flush(position.task);
  for (const auto& recording : of_task(position.task)) {
    if (recording->is_running && recording->position != position) {
      recording->position = position;
      store_.update_recording(*recording);
    }
  }
}

Async<> Recordings::await_end(std::int64_t task) {
  for (const auto& recording : of_task(task)) {
    while (recording->is_running &&
           co_await recording->changed.wait({}, recorder_timeout) == Wake::notified) {
    }
  }
  co_await flush(task);
}

Async<Result<>> Recordings::collect(std::string change_fields) {
  // A snapshot that is kept for nothing would hold on to copies of every file.
  if (std::ranges::none_of(recordings_, &Recording::needs_snapshot)) {
    store_.set_latest_snapshot("");
  }
  remove_stray_logs();
  is_collecting_ = true;
  const Result<> collected = co_await helper_.collect(store_.latest_snapshot(), std::move(change_fields));
  is_collecting_ = false;
  remove_stray_logs();
  co_return collected;
}

Recordings::List Recordings::of_task(std::int64_t task) const {
  List found;
  std::ranges::copy_if(recordings_, std::back_inserter(found),
                       [&](const auto& recording) { return recording->position.task == task; });
  return found;
}

std::shared_ptr<Recordings::Recording> Recordings::add(const TaskPosition& position) {
  auto recording = std::make_shared<Recording>();
  recording->name = new_id(sandbox::write_log::file_prefix);
  recording->position = position;
  store_.add_recording(*recording, clock_.now());
  return recordings_.emplace_back(std::move(recording));
}

std::vector<FileDescriptor> Recordings::attach_recorder(const TaskPosition& position) {
  const auto recording = add(position);
  const Result<> prepared = helper_.prepare_store();
  auto requests = net::make_pipe();
  auto replies = net::make_pipe();
  FileDescriptor folder(open(helper_.store().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  FileDescriptor file(
      openat(folder.get(), recording->name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  // The collector may be another user. The lock tells the next run of the Engine that the recorder still
  // writes.
  if (!requests || !replies || !file.is_open() || fchmod(file.get(), 0644) != 0 ||
      flock(file.get(), LOCK_EX) != 0) {
    const std::string cause = std::generic_category().message(errno);
    recording->gap =
        "the writes of a call were not recorded: " + (prepared ? cause : prepared.error().message);
    recording->is_running = false;
    store_log(*recording);
    return {};
  }
  recording->requests = net::Pipe(background_.executor(), std::move(requests->write));
  background_.spawn(follow(recording, net::Pipe(background_.executor(), std::move(replies->read))));
  std::vector<FileDescriptor> descriptors;
  for (FileDescriptor* descriptor : {&folder, &file, &requests->read, &replies->write}) {
    descriptors.push_back(std::move(*descriptor));
  }
  return descriptors;
}

Async<> Recordings::follow(std::shared_ptr<Recording> recording, net::Pipe replies) {
  while (recording->is_running) {
    const std::string marks = co_await replies.read();
    recording->is_running = !marks.empty() && !marks.contains(sandbox::write_log::finished_mark);
    if (marks.contains(sandbox::write_log::incomplete_mark)) {
      recording->gap = "the writes of a call were not all recorded, because the log could not be written";
    }
    try_store_log(*recording);
    recording->flushes_done +=
        static_cast<std::uint64_t>(std::ranges::count(marks, sandbox::write_log::flush_mark));
    recording->changed.notify_all();
    if (marks.contains(sandbox::write_log::snapshot_mark) && recording->is_running) {
      background_.spawn(release_after_snapshot(recording));
    }
  }
  recording->requests.close();
}

/// When the Engine dies, its recorders end their programs and finish their logs, which takes a moment.
Async<> Recordings::await_old_recorder(std::shared_ptr<Recording> recording) {
  constexpr auto pause = 10ms;
  const FileDescriptor file(open((helper_.store() / recording->name).c_str(), O_RDONLY | O_CLOEXEC));
  for (Duration waited{};
       file.is_open() && flock(file.get(), LOCK_SH | LOCK_NB) != 0 && waited < recorder_timeout;
       waited += pause) {
    co_await sleep_for(pause);
  }
  if (!file.is_open() && !recording->needs_snapshot) {
    recording->gap = "the record of a call's writes is missing";
  }
  recording->is_running = false;
  try_store_log(*recording);
  recording->changed.notify_all();
  // Flush now, because a later snapshot would include more of other people's work.
  co_await flush(recording->position.task);
}

Async<> Recordings::flush_logs(List recordings) {
  for (const auto& recording : recordings) {
    if (recording->is_running && co_await recording->requests.write({sandbox::write_log::flush_mark})) {
      ++recording->flushes_asked;
    }
    const std::uint64_t asked = recording->flushes_asked;
    while (recording->is_running && recording->flushes_done < asked &&
           co_await recording->changed.wait({}, recorder_timeout) == Wake::notified) {
    }
    if (!recording->is_running) {
      // A full disk may have kept it from being stored when it ended.
      store_log(*recording);
    }
  }
}

void Recordings::store_log(Recording& recording) {
  if (!recording.is_log_stored) {
    const std::string bytes = read_from(helper_.store() / recording.name, recording.stored_bytes);
    std::string_view rest = bytes;
    auto [changes, moves] = sandbox::write_log::take_segments(rest, !recording.is_running);
    StoredRecording updated = static_cast<const StoredRecording&>(recording);
    updated.stored_bytes += static_cast<std::int64_t>(bytes.size() - rest.size());

    brain::Transaction transaction(database_);
    if (store_.update_recording(updated) && (!changes.empty() || !moves.empty() || !recording.gap.empty())) {
      store_.add(recording.position,
                 {.changes = std::move(changes), .moves = std::move(moves), .gap = recording.gap},
                 clock_.now());
    }
    transaction.commit();
    recording.stored_bytes = updated.stored_bytes;
    recording.gap.clear();
    recording.is_log_stored = !recording.is_running;
  }
  remove_if_done(recording);
}

/// The task's next flush tries again.
void Recordings::try_store_log(Recording& recording) try {
  store_log(recording);
} catch (const brain::StorageError& cause) {
  log::warning("checkpoints", std::string("a call's writes could not be stored: ") + cause.what());
}

Async<> Recordings::release_after_snapshot(std::shared_ptr<Recording> recording) {
  try {
    co_await take_snapshot(recording, {});
  } catch (const brain::StorageError& cause) {
    recording->gap = std::string("no snapshot was taken: ") + cause.what();
  }
  co_await recording->requests.write({sandbox::write_log::snapshot_mark});
}

/// What changed since the last snapshot may be the work of every recording that needs one. `starting` may be
/// null, and needs one from now on.
Async<> Recordings::take_snapshot(std::shared_ptr<Recording> starting, std::stop_token stop) {
  const auto lock = co_await helper_mutex_.lock();
  List possible_writers;
  std::ranges::copy_if(recordings_, std::back_inserter(possible_writers), &Recording::needs_snapshot);
  List ended = possible_writers;
  std::erase_if(ended, [](const auto& recording) { return recording->is_running; });
  if (possible_writers.empty() && !starting) {
    co_return;
  }
  auto taken = co_await helper_.take_snapshot(store_.latest_snapshot(), stop);
  if (!taken && stop.stop_requested()) {
    co_return;
  }
  co_await flush_logs(recordings_);

  Checkpoint unsure{.is_sure = false};
  if (!taken || !taken->has_base) {
    unsure.gap = "no snapshot was taken: " + (taken ? "the one before it is missing" : taken.error().message);
  } else if (!possible_writers.empty()) {
    unsure.changes = std::move(taken->changes);
    drop_recorded(unsure.changes, store_.sure_after(last_before_snapshot_));
  }
  brain::Transaction transaction(database_);
  for (const auto& writer : possible_writers) {
    const Checkpoint own = limited_to(unsure, tasks_.workspace_of(writer->position.task).roots);
    if (store_.update_recording(*writer) && (!own.changes.empty() || !own.gap.empty())) {
      store_.add(writer->position, own, clock_.now());
    }
  }
  store_.set_latest_snapshot(taken ? taken->name : "");
  if (starting) {
    starting->needs_snapshot = true;
    store_.update_recording(*starting);
  }
  transaction.commit();
  last_before_snapshot_ = store_.latest_key();
  for (const auto& recording : ended) {
    recording->needs_snapshot = false;
    remove_if_done(*recording);
  }
}

void Recordings::remove_if_done(const Recording& recording) {
  if (!recording.is_log_stored || recording.needs_snapshot) {
    return;
  }
  store_.remove_recording(recording.name);
  if (std::error_code absent; !is_collecting_) {
    fs::remove(helper_.store() / recording.name, absent);
  }
  std::erase_if(recordings_, [&](const auto& listed) { return listed.get() == &recording; });
}

void Recordings::remove_stray_logs() {
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(helper_.store(), absent)) {
    const std::string name = entry.path().filename();
    const auto owns_it = [&](const auto& recording) { return recording->name == name; };
    if (name.starts_with(sandbox::write_log::file_prefix) && std::ranges::none_of(recordings_, owns_it)) {
      fs::remove(entry, absent);
    }
  }
}

}  // namespace engine::workspace

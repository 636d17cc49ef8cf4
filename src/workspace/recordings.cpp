#include "workspace/recordings.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/ids.hpp"
#include "base/log.hpp"
#include "base/off_loop.hpp"
#include "brain/transaction.hpp"
#include "sandbox/view.hpp"
#include "sandbox/writes/write_log.hpp"

namespace engine::workspace {
namespace {

using namespace std::chrono_literals;

/// A recorder answers at once, unless it is copying a large folder.
constexpr auto recorder_timeout = 60s;

/// The part of a log that is not yet stored.
struct UnstoredLog {
  EncodedCheckpoint checkpoint;
  std::int64_t bytes = 0;
};

UnstoredLog read_log(const fs::path& path, std::int64_t offset, bool is_finished) {
  std::ostringstream content;
  if (std::ifstream file(path, std::ios::binary); file.seekg(offset)) {
    content << file.rdbuf();
  }
  const std::string bytes = std::move(content).str();
  std::string_view rest = bytes;
  const auto [changes, moves] = sandbox::write_log::take_segments(rest, is_finished);
  return {.checkpoint = {.changes = sandbox::to_fields(changes), .moves = sandbox::to_fields(moves)},
          .bytes = static_cast<std::int64_t>(bytes.size() - rest.size())};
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
std::string fields_within(sandbox::FileChanges changes, const std::vector<fs::path>& roots) {
  std::erase_if(changes, [&](const sandbox::FileChange& change) {
    return !roots.empty() && !sandbox::lies_within_any(change.path, roots);
  });
  return sandbox::to_fields(changes);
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

Async<Result<>> Recordings::collect() {
  {
    const auto lock = co_await storing_.lock();
    co_await store_.drop_unused_parts();
  }
  // A snapshot that is kept for nothing would hold on to copies of every file.
  if (std::ranges::none_of(recordings_, &Recording::needs_snapshot)) {
    store_.set_latest_snapshot("");
  }
  remove_stray_logs();
  auto collecting = std::make_shared<bool>();
  collecting_ = collecting;
  std::string wanted =
      co_await brain_.read([](brain::Database& reader) { return CheckpointStore(reader).all_changes(); });
  const Result<> collected = co_await helper_.collect(store_.latest_snapshot(), std::move(wanted));
  collecting.reset();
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
    // The flush that follows the call stores the gap.
    recording->is_running = false;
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
    co_await try_store_log(recording);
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
  co_await try_store_log(recording);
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
      co_await store_log(recording);
    }
  }
}

Async<> Recordings::store_log(std::shared_ptr<Recording> recording) {
  const auto lock = co_await storing_.lock();
  if (!recording->is_log_stored) {
    const fs::path path = helper_.store() / recording->name;
    const std::int64_t offset = recording->stored_bytes;
    const bool is_finished = !recording->is_running;
    struct stat facts{};
    const std::int64_t unread = stat(path.c_str(), &facts) == 0 ? facts.st_size - offset : 0;
    UnstoredLog unstored = co_await off_loop(static_cast<std::size_t>(unread),
                                             [&] { return read_log(path, offset, is_finished); });
    co_await store_.store_parts(unstored.checkpoint);
    unstored.checkpoint.gap = recording->gap;
    StoredRecording updated = static_cast<const StoredRecording&>(*recording);
    updated.stored_bytes += unstored.bytes;

    brain::Transaction transaction(brain_.database());
    if (store_.update_recording(updated) && !unstored.checkpoint.is_empty()) {
      store_.add(recording->position, unstored.checkpoint, clock_.now());
    }
    transaction.commit();
    recording->stored_bytes = updated.stored_bytes;
    recording->gap.clear();
    recording->is_log_stored = is_finished;
  }
  remove_if_done(*recording);
}

/// The task's next flush tries again.
Async<> Recordings::try_store_log(std::shared_ptr<Recording> recording) {
  try {
    co_await store_log(std::move(recording));
  } catch (const brain::StorageError& cause) {
    log::warning("checkpoints", std::string("a call's writes could not be stored: ") + cause.what());
  }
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

  const auto storing = co_await storing_.lock();
  std::string gap;
  sandbox::FileChanges differences;
  if (!taken || !taken->has_base) {
    gap = "no snapshot was taken: " + (taken ? "the one before it is missing" : taken.error().message);
  } else {
    differences = std::move(taken->changes);
  }
  std::vector<std::vector<fs::path>> roots_of_writers;
  for (const auto& writer : possible_writers) {
    roots_of_writers.push_back(tasks_.workspace_of(writer->position.task).roots);
  }
  std::vector<EncodedCheckpoint> unsure;
  co_await brain_.read([&, since = last_before_snapshot_](brain::Database& reader) {
    sandbox::FileChanges unexplained = std::move(differences);
    if (!roots_of_writers.empty()) {
      drop_recorded(unexplained, CheckpointStore(reader).sure_after(since));
    }
    for (const std::vector<fs::path>& roots : roots_of_writers) {
      unsure.push_back({.changes = fields_within(unexplained, roots), .is_sure = false, .gap = gap});
    }
  });
  for (EncodedCheckpoint& checkpoint : unsure) {
    co_await store_.store_parts(checkpoint);
  }
  brain::Transaction transaction(brain_.database());
  for (std::size_t index = 0; index < unsure.size(); ++index) {
    const Recording& writer = *possible_writers[index];
    if (store_.update_recording(writer) && !unsure[index].is_empty()) {
      store_.add(writer.position, unsure[index], clock_.now());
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
  if (std::error_code absent; collecting_.expired()) {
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

#include "sandbox/task_folders.hpp"

#include <cerrno>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bytes.hpp"
#include "base/disk_space.hpp"
#include "base/ids.hpp"
#include "base/off_loop.hpp"
#include "sandbox/collect.hpp"

namespace engine::sandbox {
namespace {

constexpr std::chrono::days lifetime(7);
constexpr Duration disk_check_interval = std::chrono::seconds(1);
constexpr std::chrono::hours sweep_interval(1);
constexpr std::string_view discarded_prefix = "discarded";

/// These have the lowest precedence, so a repository's own identity wins. The roots may belong to another
/// user.
constexpr std::string_view git_defaults =
    "[user]\n\tname = Engine\n\temail = engine@localhost\n[safe]\n\tdirectory = *\n";

PrivateFolders folders_in(const fs::path& folder) {
  return {.temporary = folder / "tmp", .home = folder / "home"};
}

bool set_owner(const fs::path& path, std::optional<Owner> owner) {
  return !owner || lchown(path.c_str(), owner->user, owner->group) == 0;
}

/// A command may have taken away its own access, or a crash may have left the job half done.
bool ensure_folder(const fs::path& folder, std::optional<Owner> owner) {
  return (mkdir(folder.c_str(), 0700) == 0 || errno == EEXIST) && chmod(folder.c_str(), 0700) == 0 &&
         set_owner(folder, owner);
}

/// Whatever the task has put in its place stays. Commands still run if it cannot be written.
void write_git_defaults(const fs::path& home, std::optional<Owner> owner) {
  const fs::path path = home / ".gitconfig";
  const FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  if (file.is_open() &&
      (write(file.get(), git_defaults.data(), git_defaults.size()) < 0 || !set_owner(path, owner))) {
    unlink(path.c_str());
  }
}

Result<> prepare(const fs::path& folder, std::optional<Owner> owner) {
  const PrivateFolders folders = folders_in(folder);
  std::error_code problem;
  fs::create_directories(folder, problem);
  if (problem || !ensure_folder(folders.temporary, owner) || !ensure_folder(folders.home, owner)) {
    return fail(ErrorCode::unavailable,
                fmt::format("cannot make the task's /tmp and home in {}: {}", folder.parent_path().string(),
                            std::generic_category().message(problem ? problem.value() : errno)));
  }
  write_git_defaults(folders.home, owner);
  fs::last_write_time(folder, fs::file_time_type::clock::now(), problem);
  return {};
}

bool is_discarded(const fs::path& folder) {
  return folder.filename().native().starts_with(discarded_prefix);
}

/// The system's `rm` copes with trees of any depth, and keeps the work off the loop.
Async<> remove_tree(std::shared_ptr<Launcher> launcher, fs::path folder) {
  // Some tools, such as Go, leave read-only folders.
  const Command command{
      .launch = {.arguments = {"sh", "-c", R"(rm -rf "$0" || { chmod -R u+rwX "$0"; rm -rf "$0"; })", folder},
                 .working_folder = "/",
                 .environment = {{"PATH", std::string(system_path)}},
                 .unconfined = true},
      .timeout = std::chrono::minutes(10)};
  co_await output_of(*launcher, command, "");
}

/// A crash may have come between discarding a deleted task's folder and removing it.
Async<> remove_discarded(std::shared_ptr<Launcher> launcher) {
  std::error_code problem;
  TimeSlice slice;
  for (fs::directory_iterator entry(launcher->settings().scratch_folder, problem), end; entry != end;
       entry.increment(problem)) {
    if (is_discarded(entry->path())) {
      co_await remove_tree(launcher, entry->path());
    }
    co_await slice.yield_if_spent();
  }
}

}  // namespace

Async<Result<std::shared_ptr<TaskFolders::Lease>>> TaskFolders::acquire(std::string task_id, Use use) {
  const fs::path folder = folder_of(task_id);
  CO_TRY(prepare(folder, launcher_->acting_user()));
  auto lease = std::make_shared<Lease>(folders_in(folder));
  if (use == Use::server) {
    if (const auto shared = servers_[folder].lock()) {
      co_return shared;
    }
    servers_[folder] = lease;
  }
  while (use == Use::command && !lease->entry) {
    const auto current = guards_[folder].lock();
    const bool needs_new = !current || current == lease->guard;
    guards_[folder] = lease->guard = needs_new ? std::make_shared<ScratchGuard>(launcher_, folder) : current;
    lease->entry = co_await lease->guard->enter();
  }
  if (!std::exchange(is_watching_, true)) {
    background_.spawn(watch(shared_from_this()));
  }
  co_return lease;
}

void TaskFolders::drop(std::string_view task_id) {
  const fs::path folder = folder_of(task_id);
  guards_.erase(folder);
  discard({folder});
}

Async<> TaskFolders::recover() {
  const fs::path& scratch = launcher_->settings().scratch_folder;
  if (!disk_space(scratch.c_str()).is_low()) {
    background_.spawn(remove_discarded(launcher_));
    co_return;
  }
  std::error_code problem;
  const std::vector<fs::path> folders(fs::directory_iterator(scratch, problem), {});
  for (const fs::path& folder : folders) {
    if (is_discarded(folder)) {
      co_await remove_tree(launcher_, folder);
    } else if (guards_[folder].expired()) {
      co_await ScratchGuard::recover(launcher_, folder);
    }
  }
}

fs::path TaskFolders::temporary_folder_of(std::string_view task_id) const {
  return folders_in(folder_of(task_id)).temporary;
}

fs::path TaskFolders::folder_of(std::string_view task_id) const {
  return launcher_->settings().scratch_folder / to_hex(sha256(task_id).substr(0, 12));
}

Async<> TaskFolders::watch(std::shared_ptr<TaskFolders> self) {
  const Duration interval = self->launcher_->settings().scratch_check_interval;
  const Duration tick = std::min(interval, disk_check_interval);
  std::int64_t ticks = 0;
  do {
    co_await sleep_for(tick);
    co_await self->check_sizes(++ticks % (interval / tick) == 0);
    self->discard_stale();
  } while (!self->guards_.empty());
  self->is_watching_ = false;
}

Async<> TaskFolders::check_sizes(bool is_due) {
  std::erase_if(guards_, [](const auto& entry) { return entry.second.expired(); });
  const auto guards = guards_;
  for (const auto& entry : guards) {
    if (const auto guard = entry.second.lock()) {
      co_await guard->check(is_due);
    }
  }
}

void TaskFolders::discard_stale() {
  const auto now = std::chrono::steady_clock::now();
  if (last_sweep_ && now - *last_sweep_ < sweep_interval) {
    return;
  }
  last_sweep_ = now;
  std::erase_if(servers_, [](const auto& entry) { return entry.second.expired(); });
  std::error_code problem;
  std::vector<fs::path> stale;
  for (const auto& entry : fs::directory_iterator(launcher_->settings().scratch_folder, problem)) {
    const bool is_old = entry.last_write_time(problem) < fs::file_time_type::clock::now() - lifetime;
    if (is_discarded(entry.path()) || (is_old && !servers_.contains(entry.path()))) {
      stale.push_back(entry.path());
    }
  }
  discard(stale);
}

void TaskFolders::discard(const std::vector<fs::path>& folders) {
  const fs::path trash = launcher_->settings().scratch_folder / new_id(discarded_prefix);
  std::error_code problem;
  // The first folder is renamed to hold the others, since a full disk has no room for a new folder.
  bool has_trash = false;
  for (const fs::path& folder : folders) {
    fs::rename(folder, has_trash ? trash / folder.filename() : trash, problem);
    has_trash = has_trash || !problem;
  }
  if (has_trash) {
    background_.spawn(remove_tree(launcher_, trash));
  }
}

}  // namespace engine::sandbox

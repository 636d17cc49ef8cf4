#include <csignal>
#include <filesystem>
#include <functional>
#include <ranges>
#include <span>
#include <utility>

#include <sys/stat.h>

#include "sandbox/helper/copies/read_state.hpp"
#include "sandbox/helper/copies/syncer.hpp"
#include "workspace/checkpoint_helper/operations.hpp"

namespace engine::workspace::checkpoint_helper {
namespace {

namespace fs = std::filesystem;
using sandbox::helper::Descriptor;
using sandbox::helper::read_state;

/// This many drafts are written and synced together, before any of them is swapped in.
constexpr std::size_t steps_per_batch = 256;

/// Someone else has changed the path.
struct Conflict : std::runtime_error {
  Conflict() : std::runtime_error("") {}
};

void require(bool succeeded) {
  if (!succeeded) {
    throw std::system_error(errno, std::generic_category());
  }
}

/// The temporary file's name is fixed for each path, so that resuming after a crash removes any leftover.
fs::path draft_beside(const fs::path& path) {
  return path.parent_path() / (".engine-rewind-" + std::to_string(fs::hash_value(path.filename())));
}

bool rename_with(const fs::path& from, const fs::path& to, unsigned flags) {
  return renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), flags) == 0;
}

/// A file that is open for writing is about to change.
bool still_holds(const fs::path& path, const sandbox::FileState& state) {
  const bool is_open =
      state.kind == sandbox::FileKind::file && sandbox::helper::is_open_for_writing(path).value_or(false);
  return !is_open && read_state(path) == state;
}

/// Keeps a request to stop from leaving a file under the draft's name.
class SigtermBlocker {
 public:
  SigtermBlocker() { mask(SIG_BLOCK); }
  SigtermBlocker(const SigtermBlocker&) = delete;
  SigtermBlocker& operator=(const SigtermBlocker&) = delete;
  ~SigtermBlocker() { mask(SIG_UNBLOCK); }

 private:
  static void mask(int how) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigprocmask(how, &signals, nullptr);
  }
};

// A file is checked, then moved aside, then checked again. A save that came between the first two is found by
// the second check, and is put back.

void remove_file(const fs::path& path, const sandbox::FileState& expected) {
  const SigtermBlocker blocker;
  const fs::path draft = draft_beside(path);
  if (!still_holds(path, expected)) {
    throw Conflict();
  }
  fs::rename(path, draft);
  const bool is_unchanged = still_holds(draft, expected);
  // If the name is taken again, that is a still newer save.
  if (!is_unchanged && !rename_with(draft, path, RENAME_NOREPLACE) && errno != EEXIST) {
    fs::rename(draft, path);
  }
  fs::remove(draft);
  if (!is_unchanged) {
    throw Conflict();
  }
}

/// Moves the draft, which holds `wanted`, to `path`. The caller removes what is then left as the draft.
void swap_in(const fs::path& path, const sandbox::FileState& expected, const sandbox::FileState& wanted) {
  const fs::path draft = draft_beside(path);
  const bool replaces = expected.kind != sandbox::FileKind::absent;
  if (!still_holds(path, expected)) {
    throw Conflict();
  }
  if (!rename_with(draft, path, replaces ? RENAME_EXCHANGE : RENAME_NOREPLACE)) {
    if (errno == EEXIST || errno == ENOENT) {
      throw Conflict();
    }
    // Some file systems, such as NFS, have neither flag.
    require(errno == EINVAL && rename_with(draft, path, 0));
  } else if (replaces && !still_holds(draft, expected)) {
    require(rename_with(draft, path, RENAME_EXCHANGE));
    // Yet another save may have reached the restored file, and is the newest.
    if (!still_holds(draft, wanted)) {
      require(rename_with(draft, path, RENAME_EXCHANGE));
    }
    throw Conflict();
  }
}

void write_file(const fs::path& path, std::string_view content, unsigned mode,
                sandbox::helper::Syncer& syncer) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  require(file.is_open());
  while (!content.empty()) {
    const ssize_t count = write(file.get(), content.data(), content.size());
    require(count > 0);
    content.remove_prefix(static_cast<std::size_t>(count));
  }
  require(fchmod(file.get(), mode) == 0);
  syncer.add(file.get());
}

class Restoration {
 public:
  explicit Restoration(Store& store) : store_(store) {}

  std::map<std::string, std::string> run(const sandbox::FileChanges& all_steps) && {
    sandbox::FileChanges steps = keep_what_is_replaced(all_steps);
    // Removals come first, also to make room on a full disk.
    for (sandbox::FileChange& step : std::views::reverse(steps)) {
      const bool changes_type =
          (step.before.kind == sandbox::FileKind::folder) != (step.after.kind == sandbox::FileKind::folder);
      if (step.before.kind != sandbox::FileKind::absent &&
          (changes_type || step.after.kind == sandbox::FileKind::absent)) {
        attempt(step.path, [&] { remove(step.path, std::exchange(step.before, {})); });
      }
    }
    std::deque<std::string> contents;
    for (const sandbox::FileChange& step : steps) {
      contents.push_back(step.after.content);
    }
    store_.expect(std::move(contents));
    std::erase_if(steps, [&](const sandbox::FileChange& step) {
      return step.after.kind == sandbox::FileKind::absent || failures_.contains(step.path);
    });
    for (std::size_t first = 0; first < steps.size(); first += steps_per_batch) {
      create(std::span(steps).subspan(first, std::min(steps_per_batch, steps.size() - first)));
    }
    finish_folders();
    return std::move(failures_);
  }

 private:
  void attempt(const std::string& path, const std::function<void()>& action) {
    try {
      action();
    } catch (const std::system_error& failure) {
      failures_.try_emplace(path, failure.code().message());
    } catch (const std::runtime_error& failure) {
      failures_.try_emplace(path, failure.what());
    }
  }

  /// Keeps a copy of each file for an undo, and returns the steps that are still to be taken.
  sandbox::FileChanges keep_what_is_replaced(const sandbox::FileChanges& steps) {
    sandbox::FileChanges remaining;
    for (const auto& [path, before, after] : steps) {
      const sandbox::FileState now = read_state(path, &store_.loose());
      // A crash may have stopped a step after its removal, or before its folder got its mode.
      const bool is_halfway =
          (before.kind == sandbox::FileKind::folder) != (after.kind == sandbox::FileKind::folder) &&
          (now.kind == sandbox::FileKind::absent ||
           (now.kind == sandbox::FileKind::folder && after.kind == sandbox::FileKind::folder));
      unlink(draft_beside(path).c_str());
      if (now == after) {
        continue;
      }
      if (now != before && !is_halfway) {
        failures_[path] = "";
      } else if (now.kind == sandbox::FileKind::file && !store_.has(now.content)) {
        failures_[path] = "there is no room to keep a copy of it for an undo";
      } else {
        remaining.push_back({path, now, after});
      }
    }
    store_.loose().sync();
    return remaining;
  }

  /// Makes a folder ready for changes to what it holds.
  void enter(const fs::path& folder) {
    struct stat facts{};
    if (fstat(sandbox::helper::open_exactly(folder, O_PATH).get(), &facts) != 0 || !S_ISDIR(facts.st_mode)) {
      throw Conflict();
    }
    std::optional<unsigned>& mode = folders_[folder];
    if (access(folder.c_str(), W_OK) != 0) {
      mode = mode.value_or(facts.st_mode & ALLPERMS);
      fs::permissions(folder, fs::perms::owner_all, fs::perm_options::add);
    }
  }

  void remove(const fs::path& path, const sandbox::FileState& expected) {
    enter(path.parent_path());
    if (expected.kind != sandbox::FileKind::folder) {
      remove_file(path, expected);
    } else if (rmdir(path.c_str()) == 0) {
      folders_.erase(path);
    } else if (errno == ENOTEMPTY) {
      throw std::runtime_error("it is a folder, and holds something that stays");
    } else {
      require(false);
    }
  }

  void create(std::span<const sandbox::FileChange> batch) {
    sandbox::helper::Syncer drafts(batch.size());
    for (const sandbox::FileChange& step : batch) {
      attempt(step.path, [&] { prepare(step, drafts); });
    }
    const bool are_synced = drafts.finish();
    for (const sandbox::FileChange& step : batch) {
      if (step.after.kind == sandbox::FileKind::folder) {
        continue;
      }
      const SigtermBlocker blocker;
      if (!are_synced) {
        failures_.try_emplace(step.path, "it could not be synced");
      } else if (!failures_.contains(step.path)) {
        attempt(step.path, [&] { swap_in(step.path, step.before, step.after); });
      }
      unlink(draft_beside(step.path).c_str());
    }
  }

  /// Makes a folder, or the draft of anything else.
  void prepare(const sandbox::FileChange& step, sandbox::helper::Syncer& drafts) {
    const fs::path path = step.path;
    if (step.after.kind != sandbox::FileKind::folder || step.before.kind != sandbox::FileKind::folder) {
      enter(path.parent_path());
    }
    if (step.after.kind == sandbox::FileKind::folder) {
      require(mkdir(path.c_str(), 0700) == 0 || errno == EEXIST);
      enter(path);
      folders_[path] = step.after.mode;
    } else if (step.after.kind == sandbox::FileKind::link) {
      fs::create_symlink(step.after.content, draft_beside(path));
    } else {
      write_file(draft_beside(path), store_.read(step.after.content), step.after.mode, drafts);
    }
  }

  void finish_folders() {
    sandbox::helper::Syncer syncer(folders_.size());
    for (const auto& [path, mode] : std::views::reverse(folders_)) {
      const Descriptor folder = sandbox::helper::open_exactly(path, O_RDONLY | O_DIRECTORY);
      attempt(path, [&] { require(!mode || chmod(path.c_str(), *mode) == 0); });
      syncer.add(folder.get());
    }
    if (!syncer.finish()) {
      throw std::runtime_error("the restored files could not be synced");
    }
  }

  Store& store_;
  std::map<std::string, std::string> failures_;
  /// The folders that were changed, with the mode that each is to get. It is set last, since it may forbid
  /// writing.
  std::map<std::string, std::optional<unsigned>> folders_;
};

}  // namespace

std::map<std::string, std::string> restore(const sandbox::FileChanges& steps, Store& store) {
  std::signal(SIGIO, SIG_IGN);
  return Restoration(store).run(steps);
}

}  // namespace engine::workspace::checkpoint_helper

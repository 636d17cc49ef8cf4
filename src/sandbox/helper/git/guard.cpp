#include "sandbox/helper/git/guard.hpp"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "sandbox/helper/copies/descriptor.hpp"
#include "sandbox/helper/copies/read_state.hpp"
#include "sandbox/helper/system.hpp"

namespace engine::sandbox::helper::git {
namespace {

using Action = Notice::Action;

constexpr std::chrono::milliseconds review_interval(100);
/// A program that keeps writing must not keep a review from ending.
constexpr int max_rounds = 1000;

fs::path moved(const fs::path& path, const fs::path& from, const fs::path& to) {
  return to.native() + path.native().substr(from.native().size());
}

/// Writes in place, since the file is a mount point. Space is claimed first, so that a full disk leaves it
/// whole.
bool overwrite(int file, std::string_view content) {
  const auto size = static_cast<off_t>(content.size());
  return (fallocate(file, FALLOC_FL_KEEP_SIZE, 0, size) == 0 || errno != ENOSPC) && write_to(file, content) &&
         ftruncate(file, size) == 0 && fsync(file) == 0;
}

/// Whether it is a hook or included settings, which a project may keep among its files.
bool may_be_checked_out(const fs::path& path, Role role) {
  const auto is_repositorys_own = [&] {
    return (path.filename() == "config" || path.filename() == "config.worktree") &&
           is_git_directory(path.parent_path());
  };
  return role == Role::hook || (role == Role::settings && !is_repositorys_own());
}

/// The folder that holds `path`, reached from `root` without a link. `root` is the descriptor of `root_path`.
Descriptor open_parent_beneath(int root, const fs::path& root_path, const fs::path& path) {
  const open_how how{.flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
                     .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS};
  const fs::path inside = path.parent_path().lexically_relative(root_path);
  return Descriptor(static_cast<int>(syscall(SYS_openat2, root, inside.c_str(), &how, sizeof how)));
}

}  // namespace

Guard::Guard(const Plan& plan, std::function<void(const fs::path&)> before_change)
    : plan_(plan),
      reviewer_(plan.guarded, std::move(before_change)),
      approved_hooks_(plan.approved_hooks_descriptor()) {
  // A program that evades the notices could use these two files to bypass the mounts, so they are always
  // compared at the end.
  for (const fs::path root : plan_.guarded) {
    const fs::path git = is_git_directory(root) ? root : root / ".git";
    for (const fs::path& path : {git / "commondir", git / "config.worktree"}) {
      at_start_[path] = read_guarded_file(path);
    }
  }
}

std::optional<int> Guard::save_mounted_settings(const Notice& notice) const {
  const auto found = std::ranges::find(plan_.mounted_settings, notice.path);
  if (notice.action != Action::rename || found == plan_.mounted_settings.end()) {
    return std::nullopt;
  }
  const fs::path path = notice.path;
  const int writable =
      plan_.first_settings_descriptor() + static_cast<int>(found - plan_.mounted_settings.begin());
  const GuardedFile before = read_guarded_file(path);
  const GuardedFile after = read_guarded_file(notice.source);
  // If the host has replaced the file, its mount is gone and the call can do the work itself.
  struct stat mounted{};
  if (fstat(writable, &mounted) != 0 || mounted.st_ino != before.inode || !before.is_regular() ||
      !before.is_whole || !after.is_regular() || !after.is_whole ||
      fs::path(notice.source).parent_path() != path.parent_path() || notice.source == path) {
    return std::nullopt;
  }
  const Descriptor file(open(("/proc/self/fd/" + std::to_string(writable)).c_str(), O_WRONLY | O_CLOEXEC));
  const bool is_saved =
      file.is_open() &&
      overwrite(file.get(), reviewer_.admit_settings(path, before.content, after.content)) &&
      unlink(notice.source.c_str()) == 0;
  return is_saved ? 0 : errno;
}

bool Guard::move_into_mounted_git(const Notice& notice) const {
  if (notice.action != Action::rename || !notice.source.ends_with("/.git")) {
    return false;
  }
  const fs::path from = notice.source;
  const fs::path to = notice.path;
  // The host's descriptor leads past every mount, so it serves only where the program itself may write.
  const auto root = std::ranges::find_if(plan_.git_mount_parents, [&](const fs::path& folder) {
    return is_within(to.parent_path(), folder / ".git/modules") && is_within(from, folder) &&
           !is_within(from, folder / ".git");
  });
  if (root == plan_.git_mount_parents.end() || !S_ISDIR(read_stamp(from).mode) ||
      access(from.parent_path().c_str(), W_OK) != 0 || access(to.parent_path().c_str(), W_OK) != 0) {
    return false;
  }
  const int on_host =
      plan_.first_mount_parent_descriptor() + static_cast<int>(root - plan_.git_mount_parents.begin());
  const Descriptor source = open_parent_beneath(on_host, *root, from);
  const Descriptor target = open_parent_beneath(on_host, *root, to);
  return renameat(source.get(), ".git", target.get(), to.filename().c_str()) == 0;
}

void Guard::note(const Notice& notice) {
  // A write is reviewed before the next one, unless that goes on with the same file, as `chmod` and `mv` do.
  review_where([&](Write& write) {
    if (write.call && (write.call->thread() == notice.thread || write.call->has_returned())) {
      write.call.reset();
    }
    return !write.call && !write.is_reviewed && write.scope != notice.path && write.scope != notice.source;
  });
  if (notice.action == Action::unknown) {
    return note_unknown_writes();
  }
  if (notice.action == Action::set_times) {
    return;
  }
  note_path(notice.path, notice);
  note_path(notice.source, notice);
  if (notice.action == Action::rename || notice.action == Action::exchange) {
    note_move(notice.source, notice.path);
  }
  if (notice.action == Action::exchange) {
    note_move(notice.path, notice.source);
  }
}

void Guard::note_path(const std::string& path, const Notice& notice) {
  if (!reviewer_.is_in_roots(path)) {
    return;
  }
  const std::size_t last_slash = path.rfind('/');
  const std::string_view name = std::string_view(path).substr(last_slash + 1);
  if (const fs::path folder = path.substr(0, last_slash);
      name == ".git" || (is_mark_of_git_directory(name) && !is_git_directory(folder))) {
    // What lies around it may become hooks and settings.
    expect({folder, folder, RunningCall(notice)}, read_layout(folder));
  }
  const auto note_in = [&](const std::string& folder) {
    if (const Layout& layout = cached_layout_of(folder); !layout.is_empty() && layout.depends_on(path)) {
      expect({folder, path, RunningCall(notice)}, read_layout(folder));
    }
  };
  for (std::string folder = path.substr(0, last_slash); reviewer_.is_in_roots(folder);
       folder.resize(folder.rfind('/'))) {
    note_in(folder);
  }
  for (const OuterRepository& outer : plan_.outer_repositories) {
    if (!reviewer_.is_in_roots(outer.work_tree) || !is_within(path, outer.work_tree)) {
      note_in(outer.work_tree);
    }
  }
}

/// A file that is still open goes with its folder.
void Guard::note_move(const fs::path& from, const fs::path& to) {
  std::error_code absent;
  if (to.empty() || !fs::is_directory(from, absent)) {
    return;
  }
  layouts_.clear();
  for (const Write& write : std::list(writes_)) {
    if (is_within(write.folder, from)) {
      writes_.push_back({moved(write.folder, from, to), moved(write.scope, from, to), write.call});
    }
  }
  for (const auto& [path, file] : std::map(approved_)) {
    if (is_within(path, from)) {
      approved_.emplace(moved(path, from, to), file);
    }
  }
}

void Guard::note_unknown_writes() {
  if (std::exchange(has_unknown_writes_, true)) {
    return;
  }
  for (const fs::path& folder : find_repositories()) {
    for (const auto& [path, role] : read_layout(folder).files) {
      at_start_.emplace(path, is_expected(path) ? approved_[path] : read_guarded_file(path));
    }
  }
}

void Guard::expect(Write write, const Layout& layout) {
  remember_hooks(write.scope, layout);
  for (const auto& [path, role] : layout.files) {
    if (is_within(path, write.scope) && !is_expected(path)) {
      approved_[path] = read_guarded_file(path);
    }
  }
  if (writes_.empty()) {
    next_review_ = Clock::now() + review_interval;
  }
  std::erase_if(writes_, [&](const Write& earlier) {
    return !earlier.call && earlier.folder == write.folder && earlier.scope == write.scope;
  });
  writes_.push_back(std::move(write));
}

/// All of the layout's hooks are remembered, since a link or included settings can come back only with what
/// they lead to.
void Guard::remember_hooks(const fs::path& scope, const Layout& layout) {
  const auto is_affected = [&](const auto& entry) {
    return is_within(entry.first, scope) && may_be_checked_out(entry.first, entry.second);
  };
  // While a write awaits its review, the layout may hold files that nobody has approved.
  const auto awaits_review = [&](const auto& entry) {
    return entry.second != Role::rebase_steps && is_expected(entry.first);
  };
  if (has_unknown_writes_ || std::ranges::none_of(layout.files, is_affected) ||
      std::ranges::any_of(layout.files, awaits_review)) {
    return;
  }
  for (const auto& [path, role] : layout.files) {
    const bool counts = reviewer_.is_in_roots(path) && may_be_checked_out(path, role);
    if (GuardedFile file = counts ? read_guarded_file(path) : GuardedFile(); file.mode != 0) {
      approved_hooks_.add(path, file);
      if (role == Role::hook && file.is_regular() && is_within(path, scope)) {
        earlier_hooks_[path] = std::move(file);
      }
    }
  }
}

Layout Guard::read_layout(const fs::path& folder) const {
  return layout_of(folder, plan_.outer_repositories);
}

const Layout& Guard::cached_layout_of(const std::string& folder) {
  // The person may change a repository too.
  if (const auto now = Clock::now(); now > layouts_expire_) {
    layouts_.clear();
    layouts_expire_ = now + review_interval;
  }
  const auto found = layouts_.find(folder);
  return found != layouts_.end() ? found->second : layouts_[folder] = read_layout(folder);
}

std::vector<fs::path> Guard::find_repositories() const {
  std::vector<fs::path> folders;
  folders.reserve(plan_.outer_repositories.size());
  for (const OuterRepository& outer : plan_.outer_repositories) {
    folders.emplace_back(outer.work_tree);
  }
  for (const std::string& root : plan_.guarded) {
    std::vector<fs::path> unread{root};
    while (!unread.empty()) {
      const fs::path folder = std::move(unread.back());
      unread.pop_back();
      std::error_code gone;
      bool is_candidate = false;
      for (fs::directory_iterator entry(folder, gone), end; entry != end; entry.increment(gone)) {
        const fs::path name = entry->path().filename();
        is_candidate = is_candidate || name == ".git" || is_mark_of_git_directory(name.native());
        if (!entry->is_symlink(gone) && entry->is_directory(gone)) {
          unread.push_back(entry->path());
        }
      }
      if (is_candidate) {
        folders.push_back(folder);
      }
    }
  }
  return folders;
}

bool Guard::is_expected(const fs::path& path) const {
  return std::ranges::any_of(writes_, [&](const Write& write) { return is_within(path, write.scope); });
}

/// A new work tree gets the hooks that the project keeps among its files.
bool Guard::is_copy_of_approved_hook(const Write& write, const fs::path& path,
                                     const GuardedFile& file) const {
  const fs::path main = main_work_tree_of(write.folder);
  if (main == write.folder || !is_within(path, write.folder) || has_unknown_writes_) {
    return false;
  }
  const fs::path original = moved(path, write.folder, main);
  return read_layout(main).files.contains(original) && !is_expected(original) && file.is_regular() &&
         file.is_same_as(read_guarded_file(original));
}

/// Whether `path` holds what it once held with approval.
bool Guard::was_approved_before(const fs::path& path, const GuardedFile& file, const Layout& layout) {
  const Role role = layout.files.at(path);
  if (!may_be_checked_out(path, role) || !approved_hooks_.contains(path, file)) {
    return false;
  }
  // While a link or included settings were away, nothing guarded the files that they lead to.
  const auto is_in_order = [&](const auto& entry) {
    if (!reviewer_.is_in_roots(entry.first) || !may_be_checked_out(entry.first, entry.second)) {
      return true;
    }
    const GuardedFile other = read_guarded_file(entry.first);
    return other.mode == 0 || approved_hooks_.contains(entry.first, other);
  };
  return (role == Role::hook && file.is_regular()) || std::ranges::all_of(layout.files, is_in_order);
}

/// What `file` is judged against, and what is put back if it is set aside.
GuardedFile Guard::baseline_for(const Write& write, const fs::path& path, const GuardedFile& file,
                                const Layout& layout) {
  const GuardedFile& approved = approved_[path];
  if (file.mode == 0 || file.is_same_as(approved)) {
    return approved;
  }
  const bool is_hook = layout.files.at(path) == Role::hook;
  if (was_approved_before(path, file, layout) || (is_hook && is_copy_of_approved_hook(write, path, file))) {
    // Its content is approved, but a second name for it is not.
    return {.mode = file.mode, .content = file.content, .names = 1, .is_whole = file.is_whole};
  }
  // A checkout removes a hook before it writes another.
  const auto earlier = earlier_hooks_.find(path);
  return is_hook && approved.mode == 0 && earlier != earlier_hooks_.end() ? earlier->second : approved;
}

int Guard::time_to_review() const {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(next_review_ - Clock::now());
  return writes_.empty() ? -1 : std::max(static_cast<int>(left.count()), 0);
}

void Guard::review_if_due() {
  if (time_to_review() != 0) {
    return;
  }
  review_where([](Write& write) {
    if (write.call && write.call->has_returned()) {
      write.call.reset();
    }
    return true;
  });
  next_review_ = Clock::now() + review_interval;
}

void Guard::finish() {
  has_ended_ = true;
  review_where([](Write& /*write*/) { return true; });
  approved_ = std::move(at_start_);
  if (has_unknown_writes_) {
    for (const fs::path& folder : find_repositories()) {
      review({folder, "/"});
    }
    return;
  }
  for (const auto& [path, before] : std::map(approved_)) {
    if (!read_guarded_file(path).is_same_as(before)) {
      review({path.parent_path(), path});
    }
  }
}

void Guard::review_where(const std::function<bool(Write&)>& is_ready) {
  const auto reviewed = std::erase_if(writes_, [&](Write& write) {
    if (!is_ready(write)) {
      return false;
    }
    const bool may_go_on = review(write);
    write.is_reviewed = !write.call;
    return write.is_reviewed && !may_go_on;
  });
  if (reviewed > 0) {
    std::erase_if(approved_, [this](const auto& entry) { return !is_expected(entry.first); });
  }
}

/// Returns whether it must be reviewed again, although its call has returned.
bool Guard::review(const Write& write) {
  layouts_.clear();
  bool may_go_on = false;
  // A link, a pointer or a setting can bring other files into the layout. Those are not git's once it has
  // been set aside, so the layout is read again after each change.
  bool is_settled = false;
  for (int round = 0; !is_settled && round < max_rounds; ++round) {
    is_settled = true;
    const Layout layout = read_layout(write.folder);
    for (const fs::path& path : layout.order) {
      if (!is_within(path, write.scope)) {
        continue;
      }
      const Role role = layout.files.at(path);
      // This comes first, so that a file which is closed meanwhile is not missed.
      const bool is_open = S_ISREG(read_stamp(path).mode) && is_open_for_writing(path).value_or(true);
      const GuardedFile file = read_guarded_file(path);
      if (role == Role::rebase_steps && !has_ended_) {
        // The rebase may yet run its steps here, in the sandbox.
        may_go_on = may_go_on || file.mode != 0;
        continue;
      }
      may_go_on = may_go_on || is_open;
      if (is_open && file.content.empty() && !has_ended_ && may_be_checked_out(path, role)) {
        // It runs nothing yet, and may be about to get approved content.
        continue;
      }
      const GuardedFile baseline = baseline_for(write, path, file, layout);
      if (!reviewer_.review(path, role, baseline, file)) {
        approved_[path] = file;
        continue;
      }
      approved_[path] = baseline;
      is_settled = false;
      if (role != Role::hook || file.is_link()) {
        break;
      }
    }
  }
  return may_go_on || !is_settled;
}

}  // namespace engine::sandbox::helper::git

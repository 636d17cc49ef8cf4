#include "sandbox/helper/git/layout.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <span>

#include <fcntl.h>
#include <sys/stat.h>

#include "sandbox/helper/copies/descriptor.hpp"
#include "sandbox/helper/git/settings.hpp"

namespace engine::sandbox::helper::git {
namespace {

constexpr int max_links = 40;
constexpr std::size_t max_content_bytes = 16U << 20U;

constexpr std::array hook_names{"applypatch-msg",
                                "pre-applypatch",
                                "post-applypatch",
                                "pre-commit",
                                "pre-merge-commit",
                                "prepare-commit-msg",
                                "commit-msg",
                                "post-commit",
                                "pre-rebase",
                                "post-checkout",
                                "post-merge",
                                "pre-push",
                                "pre-receive",
                                "update",
                                "proc-receive",
                                "post-receive",
                                "post-update",
                                "reference-transaction",
                                "push-to-checkout",
                                "pre-auto-gc",
                                "post-rewrite",
                                "sendemail-validate",
                                "fsmonitor-watchman",
                                "p4-changelist",
                                "p4-prepare-changelist",
                                "p4-post-changelist",
                                "p4-pre-submit",
                                "post-index-change"};

bool is_present(const fs::path& path) {
  struct stat facts{};
  return lstat(path.c_str(), &facts) == 0;
}

bool is_executable(const fs::path& path) {
  struct stat facts{};
  return lstat(path.c_str(), &facts) == 0 && (facts.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) != 0;
}

bool is_folder(const fs::path& path) {
  std::error_code absent;
  return fs::is_directory(path, absent);
}

bool is_within_any(const fs::path& path, std::span<const std::string> folders) {
  return std::ranges::any_of(folders, [&](const std::string& folder) { return is_within(path, folder); });
}

/// Follows the links in `path`, and gives each to `on_link`. Those in `left_alone` are not followed.
fs::path resolve(const fs::path& path, const auto& on_link, std::span<const std::string> left_alone = {}) {
  std::deque<fs::path> parts(path.begin(), path.end());
  fs::path resolved;
  for (int links = 0; !parts.empty() && links < max_links;) {
    const fs::path part = std::move(parts.front());
    parts.pop_front();
    if (part == "..") {
      resolved = resolved.parent_path();
    } else if (!part.empty() && part != ".") {
      std::error_code not_a_link;
      const fs::path target = fs::read_symlink(resolved / part, not_a_link);
      if (not_a_link || is_within_any(resolved, left_alone)) {
        resolved /= part;
      } else {
        ++links;
        on_link(resolved / part);
        parts.insert(parts.begin(), target.begin(), target.end());
      }
    }
  }
  return resolved;
}

fs::path named_by_pointer(const fs::path& file, std::string_view content) {
  constexpr std::string_view label = "gitdir: ";
  content.remove_prefix(file.filename() == ".git" && content.starts_with(label) ? label.size() : 0);
  content = content.substr(0, content.find_last_not_of("\r\n") + 1);
  return file.parent_path() / content.substr(0, content.find('\0'));
}

class LayoutReader {
 public:
  /// With `roots`, it also notes where the repository leads into them.
  explicit LayoutReader(fs::path folder, std::span<const std::string> roots = {})
      : folder_(std::move(folder)), roots_(roots) {}

  Layout take_layout() { return std::move(layout_); }
  [[nodiscard]] const OuterRepository& entrances() const { return entrances_; }

  void add_entrances(const OuterRepository& outer) {
    for (const std::string& path : outer.settings) {
      add_settings(path);
    }
    for (const std::string& path : outer.hooks_paths) {
      add_hooks_path(path);
    }
    for (const std::string& path : outer.hook_folders) {
      add_hook_folder(path);
    }
    for (const std::string& path : outer.hooks) {
      add_hook(path);
    }
  }

  void add_repository() {
    if (is_git_directory(folder_)) {
      add_git_directory(folder_);
    }
    if (is_present(folder_ / ".git")) {
      const fs::path git = add(folder_ / ".git", Role::pointer);
      add_git_directory(is_folder(git) ? git : follow(named_by_pointer(folder_ / ".git", content_of(git))));
    }
  }

 private:
  /// Links in the roots are left for the helper to follow, since a command may change them.
  bool note_entrance(const fs::path& path, std::vector<std::string>& entrances) const {
    if (roots_.empty()) {
      return false;
    }
    const fs::path entrance = resolve(path, [](const fs::path& /*link*/) {}, roots_);
    const bool enters = is_within_any(entrance, roots_);
    if (enters) {
      entrances.push_back(entrance);
    }
    return enters;
  }

  /// A file that is also a hook is judged as one.
  void list(const fs::path& path, Role role) {
    const auto [entry, is_new] = layout_.files.emplace(path, role);
    entry->second = std::min(entry->second, role);
    if (is_new) {
      layout_.order.push_back(path);
    }
  }

  fs::path follow(const fs::path& path, Role role = Role::pointer) {
    return resolve(path, [&](const fs::path& link) { list(link, role); });
  }

  fs::path add(const fs::path& path, Role role) {
    fs::path file = follow(path, role);
    list(file, role);
    return file;
  }

  void add_git_directory(const fs::path& git) {
    if (!is_git_directory(git)) {
      return;
    }
    const fs::path pointer = git / "commondir";
    const fs::path common = follow(named_by_pointer(pointer, content_of(add(pointer, Role::pointer))));
    add(git / "rebase-merge/git-rebase-todo", Role::rebase_steps);
    add_settings(git / "config.worktree");
    // The first counts again as soon as a pointer is set aside.
    for (const fs::path& folder : std::set{git, common}) {
      // What lies in any other folder has not been reviewed, and must not be taken for approved.
      if (is_git_directory(folder)) {
        add_settings(folder / "config");
        add_hook_folder(folder / "hooks");
      }
    }
  }

  void add_settings(const fs::path& path) {
    // It is read here too, since it may include a file that the helper cannot see.
    note_entrance(path, entrances_.settings);
    const fs::path file = add(path, Role::settings);
    if (!settings_read_.insert(file).second) {
      return;
    }
    for (const Setting& setting : parse_settings(content_of(file)).value_or(std::vector<Setting>())) {
      if (setting.name == "path" && (setting.section == "include" || setting.section == "includeif")) {
        add_settings(path.parent_path() / setting.value);
      } else if (setting.key() == "core.hookspath") {
        add_hooks_path(folder_ / setting.value);
      }
    }
  }

  void add_hook(const fs::path& path) {
    if (!note_entrance(path, entrances_.hooks)) {
      add(path, Role::hook);
    }
  }

  /// Such a folder may hold other files of the project, so only git's own names count.
  void add_hooks_path(const fs::path& path) {
    if (note_entrance(path, entrances_.hooks_paths)) {
      return;
    }
    const fs::path folder = follow(path, Role::hook);
    // Husky's hooks are in `.husky/_`, and run the files of the same name in `.husky`.
    const bool is_husky = folder.filename() == "_";
    if (is_husky) {
      add_hook_folder(folder);
    }
    for (const char* name : hook_names) {
      add_hook((is_husky ? folder.parent_path() : folder) / name);
    }
  }

  /// Hooks often run their neighbours, as in `pre-commit.d`, so every file counts.
  void add_hook_folder(const fs::path& path) {
    if (note_entrance(path, entrances_.hook_folders)) {
      return;
    }
    const fs::path folder = follow(path, Role::hook);
    layout_.hook_folders.insert(folder);
    std::error_code absent;
    for (fs::recursive_directory_iterator
             entry(folder, fs::directory_options::skip_permission_denied, absent),
         end;
         entry != end; entry.increment(absent)) {
      const fs::path extension = entry->path().extension();
      const bool is_inert = entry.depth() == 0
                                ? extension == ".sample" || extension == unapproved_suffix
                                : extension == unapproved_suffix && !is_executable(entry->path());
      if (!is_inert && (entry->is_symlink(absent) || !entry->is_directory(absent))) {
        add_hook(entry->path());
      }
    }
  }

  fs::path folder_;
  std::span<const std::string> roots_;
  Layout layout_;
  OuterRepository entrances_;
  std::set<fs::path> settings_read_;
};

}  // namespace

bool Layout::depends_on(const fs::path& path) const {
  // What lies below a path sorts right after it.
  if (const auto next = files.lower_bound(path); next != files.end() && is_within(next->first, path)) {
    return true;
  }
  return std::ranges::any_of(hook_folders, [&](const fs::path& folder) {
    return is_within(path, folder) || is_within(folder, path);
  });
}

Layout layout_of(const fs::path& folder, const std::vector<OuterRepository>& outer_repositories) {
  LayoutReader reader(folder);
  reader.add_repository();
  for (const OuterRepository& outer : outer_repositories) {
    if (outer.work_tree == folder.native()) {
      reader.add_entrances(outer);
    }
  }
  return reader.take_layout();
}

std::vector<OuterRepository> find_outer_repositories(const std::vector<std::string>& roots,
                                                     const std::vector<fs::path>& allowed_roots) {
  std::set<fs::path> folders;
  std::ranges::copy_if(allowed_roots, std::inserter(folders, folders.end()),
                       [&](const fs::path& root) { return !is_within_any(root, roots); });
  for (const fs::path root : roots) {
    // A root's own repository counts if it may be kept elsewhere, or name a place in another root.
    if (roots.size() > 1 || !is_folder(root / ".git")) {
      folders.insert(root);
    }
    for (fs::path folder = root; folder.has_relative_path();) {
      folder = folder.parent_path();
      folders.insert(folder);
    }
  }
  std::vector<OuterRepository> found;
  for (const fs::path& folder : folders) {
    LayoutReader reader(folder, roots);
    reader.add_repository();
    if (reader.entrances() != OuterRepository()) {
      found.emplace_back(reader.entrances()).work_tree = folder;
    }
  }
  return found;
}

bool is_git_directory(const fs::path& folder) {
  if (!is_present(folder / "objects") || !is_present(folder / "refs")) {
    return is_present(folder / "commondir") && is_present(folder / "HEAD");
  }
  // Source code has folders of those two names too. A HEAD settles it, but a linked work tree goes on using a
  // directory that has lost its HEAD, and `tar` removes one for a moment as it unpacks over it.
  std::error_code absent;
  return is_present(folder / "HEAD") || folder.filename() == ".git" || is_present(folder / "worktrees") ||
         fs::is_regular_file(fs::symlink_status(folder / "config", absent));
}

bool is_mark_of_git_directory(std::string_view name) {
  return name == "objects" || name == "refs" || name == "commondir" || name == "HEAD" ||
         name == "worktrees" || name == "config";
}

fs::path target_of_pointer(const fs::path& file, std::string_view content) {
  return resolve(named_by_pointer(file, content), [](const fs::path& /*link*/) {});
}

fs::path git_directory_of(const fs::path& work_tree) {
  const std::string pointer = content_of(work_tree / ".git");
  return pointer.empty() ? work_tree / ".git" : target_of_pointer(work_tree / ".git", pointer);
}

fs::path common_directory_of(const fs::path& git) {
  const std::string pointer = content_of(git / "commondir");
  return pointer.empty() ? git : target_of_pointer(git / "commondir", pointer);
}

fs::path main_work_tree_of(const fs::path& folder) {
  const fs::path git = git_directory_of(folder);
  const fs::path common = common_directory_of(git);
  return common != git && common.filename() == ".git" ? common.parent_path() : folder;
}

bool is_within(const std::string& path, const std::string& folder) {
  return path.starts_with(folder) &&
         (path.size() == folder.size() || path[folder.size()] == '/' || folder == "/");
}

std::string content_of(const fs::path& file) {
  struct stat facts{};
  if (lstat(file.c_str(), &facts) != 0 || !S_ISREG(facts.st_mode)) {
    return "";
  }
  const Descriptor opened(open(file.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  std::string content(std::min(static_cast<std::size_t>(facts.st_size), max_content_bytes), '\0');
  content.resize(
      static_cast<std::size_t>(std::max<ssize_t>(read(opened.get(), content.data(), content.size()), 0)));
  return content;
}

}  // namespace engine::sandbox::helper::git

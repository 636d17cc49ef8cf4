#include "sandbox/worktrees.hpp"

#include <algorithm>

#include "sandbox/helper/git/layout.hpp"
#include "sandbox/view.hpp"

namespace engine::sandbox {
namespace {

namespace git = helper::git;

/// The `.git` file that a record names. Empty if it names none.
fs::path pointer_named_by(const fs::path& record) {
  const std::string content = git::content_of(record / "gitdir");
  return content.empty() ? fs::path() : git::target_of_pointer(record / "gitdir", content);
}

/// Empty unless `root` is a linked worktree, and its repository says so too.
fs::path shared_repository_of(const fs::path& root) {
  const fs::path record = git::git_directory_of(root);
  const fs::path repository = git::common_directory_of(record);
  const bool is_linked = record.parent_path() == repository / "worktrees" &&
                         pointer_named_by(record) == root / ".git" && git::is_git_directory(repository);
  return is_linked ? repository : fs::path();
}

Repository read_repository(const fs::path& folder, const std::vector<fs::path>& roots) {
  Repository repository{.folder = folder, .is_outside_roots = !lies_within_any(folder, roots)};
  std::error_code problem;
  for (fs::directory_iterator record(folder / "worktrees", problem), end; record != end;
       record.increment(problem)) {
    const fs::path pointer = pointer_named_by(record->path());
    if (lies_within_any(pointer, roots)) {
      repository.own_records.push_back(record->path());
    } else if (fs::symlink_status(pointer, problem).type() != fs::file_type::not_found) {
      repository.foreign_records.push_back(record->path());
      if (is_within(pointer.parent_path().parent_path(), folder)) {
        repository.foreign_worktrees.push_back(pointer.parent_path());
      }
    }
  }
  return repository;
}

}  // namespace

std::vector<fs::path> Repository::foreign_paths() const {
  std::vector<fs::path> paths = foreign_records;
  if (is_outside_roots) {
    paths.insert(paths.end(), {folder / "HEAD", folder / "index", folder / "modules"});
  }
  return paths;
}

std::vector<Repository> repositories_of(const Workspace& workspace) {
  const std::vector<fs::path>& roots = workspace.roots;
  std::vector<fs::path> checkouts = roots;
  std::error_code absent;
  for (fs::path folder = workspace.cwd; folder.has_relative_path() && lies_within_any(folder, roots);
       folder = folder.parent_path()) {
    if (fs::exists(folder / ".git", absent)) {
      checkouts.push_back(folder);
      break;
    }
  }
  std::vector<Repository> repositories;
  for (const fs::path& root : checkouts) {
    const fs::file_status git = fs::symlink_status(root / ".git", absent);
    fs::path folder;
    if (fs::is_directory(git)) {
      folder = root / ".git";
    } else if (fs::is_regular_file(git)) {
      folder = shared_repository_of(root);
    }
    if (!folder.empty() && std::ranges::count(repositories, folder, &Repository::folder) == 0) {
      repositories.push_back(read_repository(folder, roots));
    }
  }
  return repositories;
}

}  // namespace engine::sandbox

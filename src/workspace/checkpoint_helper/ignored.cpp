#include <filesystem>

#include "sandbox/helper/git/layout.hpp"
#include "workspace/checkpoint_helper/git.hpp"
#include "workspace/checkpoint_helper/operations.hpp"

namespace engine::workspace::checkpoint_helper {
namespace {

namespace fs = std::filesystem;
namespace git = sandbox::helper::git;
using Paths = std::set<std::string>;

bool is_file(const std::string& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent);
}

/// The folders above the paths, up to and with `root`.
Paths folders_above(const auto& paths, const std::string& root) {
  Paths folders;
  for (std::string path : paths) {
    do {
      path.resize(path.rfind('/'));
    } while (folders.insert(path).second && path.size() > root.size());
  }
  return folders;
}

/// The deepest path, relative to `repository`, at or below which all of its `paths` lie.
std::string scope_of(const Paths& paths, const std::string& repository) {
  const std::string inside = repository + "/";
  std::string scope;
  for (auto path = paths.lower_bound(inside); path != paths.end() && path->starts_with(inside); ++path) {
    scope = scope.empty() ? *path : scope;
    while (!git::is_within(*path, scope)) {
      scope.resize(scope.rfind('/'));
    }
    if (scope.size() < inside.size()) {
      break;
    }
  }
  return scope.size() > inside.size() ? scope.substr(inside.size()) : ".";
}

/// Takes what the repository tracks, and the folders on the way to that, out of `ignored`.
void unignore_tracked(Paths& ignored, const std::string& repository) try {
  const std::string index = git::git_directory_of(repository) / "index";
  if (!is_file(index)) {
    return;
  }
  setenv("SCOPE", scope_of(ignored, repository).c_str(), 1);
  std::ifstream tracked =
      Git(R"(env GIT_INDEX_FILE="$SUBJECT" git --literal-pathspecs ls-files -z -- "$SCOPE" 2>/dev/null)",
          index)
          .finish();
  std::string path;
  for (std::string name; std::getline(tracked, name, '\0');) {
    path.assign(repository).append("/").append(name);
    for (; path.size() > repository.size(); path.resize(path.rfind('/'))) {
      ignored.erase(path);
    }
  }
} catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): a split index cannot be read here
}

}  // namespace

Paths ignored_among(const std::vector<std::string>& paths, const std::string& root) {
  const std::string excludes = git::common_directory_of(git::git_directory_of(root)) / "info/exclude";
  const bool has_excludes = is_file(excludes);
  bool has_rules = has_excludes;
  // Git refuses to go on after a path that lies behind a link.
  Paths behind_links;
  for (const std::string& folder : folders_above(paths, root)) {
    std::error_code absent;
    has_rules = has_rules || is_file(folder + "/.gitignore");
    if (fs::is_symlink(folder, absent) || behind_links.contains(folder.substr(0, folder.rfind('/')))) {
      behind_links.insert(folder);
    }
  }
  if (!has_rules) {
    return {};
  }
  setenv("EXCLUDES", excludes.c_str(), 1);
  Git check(std::string(R"(git -C "$SUBJECT" )") +
                (has_excludes ? R"(-c core.excludesFile="$EXCLUDES")" : "") +
                " check-ignore --no-index --stdin -z",
            root);
  for (const std::string& path : paths) {
    if (!behind_links.contains(path.substr(0, path.rfind('/')))) {
      // With "./" before it, no name is taken for a pathspec's magic.
      check.feed("." + path.substr(root.size()) + '\0');
    }
  }
  Paths ignored;
  std::ifstream answer = check.finish(1);
  for (std::string name; std::getline(answer, name, '\0');) {
    ignored.insert(root + name.substr(1));
  }
  for (const std::string& folder : folders_above(ignored, root)) {
    unignore_tracked(ignored, folder);
  }
  return ignored;
}

}  // namespace engine::workspace::checkpoint_helper

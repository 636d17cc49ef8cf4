#include "agent/task_workspace.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "sandbox/writes/file_state.hpp"

namespace engine::agent {
namespace {

std::unexpected<Error> refuse(std::string_view field, const fs::path& folder, std::string_view problem) {
  return fail(ErrorCode::validation_failed,
              to_valid_utf8(fmt::format("`{}`: {} {}", field, folder.native(), problem)), {{"field", field}});
}

Result<> check_within(std::string_view field, const fs::path& folder, const std::vector<fs::path>& roots) {
  if (Workspace::of(roots).root_of(folder) == nullptr) {
    const std::vector<std::string> names(roots.begin(), roots.end());
    return refuse(field, folder, fmt::format("is outside the roots ({})", fmt::join(names, ", ")));
  }
  return {};
}

/// `given` is absolute.
Result<fs::path> resolve_folder(std::string_view field, const fs::path& given,
                                const std::vector<fs::path>& roots) {
  std::error_code problem;
  fs::path folder = fs::canonical(given, problem);
  TRY(check_within(field, problem ? given.lexically_normal() : folder, roots));
  if (problem) {
    return refuse(field, given, "cannot be used: " + problem.message());
  }
  if (!fs::is_directory(folder, problem)) {
    return refuse(field, given, "is not a folder");
  }
  if (sandbox::is_in_repository(folder.native())) {
    return refuse(field, given, "is git's own folder: name a work tree");
  }
  if (to_valid_utf8(folder.native()) != folder.native()) {
    return refuse(field, given, "leads to a name that is not UTF-8");
  }
  return folder;
}

/// A link that has taken the folder's place must not move the task elsewhere.
Result<> check_still_there(std::string_view field, const fs::path& folder) {
  std::error_code gone;
  if (fs::canonical(folder, gone) != folder || !fs::is_directory(folder, gone)) {
    return refuse(field, folder, "is no longer a folder: put it back, or give the task another");
  }
  return {};
}

}  // namespace

Result<WorkspaceChoice> choose_workspace(const WorkspaceChoice& wanted, const WorkspaceChoice& kept,
                                         const std::vector<fs::path>& allowed_roots) {
  WorkspaceChoice chosen = kept;
  if (!wanted.roots.empty()) {
    chosen.roots.clear();
    for (const fs::path& given : wanted.roots) {
      fs::path root = TRY(resolve_folder("roots", allowed_roots.front() / given, allowed_roots));
      if (std::ranges::count(chosen.roots, root) == 0) {
        chosen.roots.push_back(std::move(root));
      }
    }
    if (Workspace::of(chosen.roots).root_of(chosen.cwd) == nullptr) {
      chosen.cwd.clear();
    }
  }
  if (!wanted.cwd.empty()) {
    chosen.cwd =
        TRY(resolve_folder("cwd", allowed_roots.front() / wanted.cwd, chosen.within(allowed_roots).roots));
  }
  TRY(workspace_of(chosen, allowed_roots));
  for (const fs::path& root : chosen.roots) {
    TRY(check_still_there("roots", root));
  }
  if (!chosen.cwd.empty()) {
    TRY(check_still_there("cwd", chosen.cwd));
  }
  return chosen;
}

Result<Workspace> workspace_of(const WorkspaceChoice& kept, const std::vector<fs::path>& allowed_roots) {
  Workspace workspace = kept.within(allowed_roots);
  for (const fs::path& root : kept.roots) {
    TRY(check_within("roots", root, allowed_roots));
  }
  TRY(check_within("cwd", workspace.cwd, workspace.roots));
  return workspace;
}

}  // namespace engine::agent

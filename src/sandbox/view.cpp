#include "sandbox/view.hpp"

#include <algorithm>
#include <array>

#include "sandbox/system_paths.hpp"

namespace engine::sandbox {
namespace {

constexpr std::array network_paths{"/etc/resolv.conf", "/etc/ssl/certs"};

fs::path resolved(const fs::path& path) {
  std::error_code unreachable;
  fs::path real = fs::weakly_canonical(path, unreachable);
  real = unreachable ? path.lexically_normal() : real;
  return real.has_filename() ? real : real.parent_path();
}

/// Grants the resolved `path`, plus a link to it if the two differ. Returns the resolved path.
fs::path request(std::vector<Grant>& grants, const fs::path& path, Grant::Kind kind) {
  fs::path real = resolved(path);
  grants.push_back({.kind = kind, .path = real});
  if (const fs::path name = (path / "").lexically_normal().parent_path(); name != real) {
    grants.push_back({.kind = Grant::Kind::link, .path = name, .target = real});
  }
  return real;
}

/// Nothing if it cannot be listed.
fs::directory_iterator entries_of(const fs::path& folder) {
  std::error_code ignored;
  return {folder, ignored};
}

std::vector<Grant> without_repeats(std::vector<Grant> grants) {
  std::ranges::sort(grants, [](const Grant& left, const Grant& right) {
    return std::tie(left.path, right.kind) < std::tie(right.path, left.kind);
  });
  std::vector<Grant> kept;
  for (Grant& grant : grants) {
    const auto covers = [&](const Grant& outer) {
      return outer.kind >= grant.kind && grant.path.native().starts_with(outer.path.native()) &&
             is_within(grant.path, outer.path);
    };
    if (std::ranges::none_of(kept, covers)) {
      kept.push_back(std::move(grant));
    }
  }
  return kept;
}

}  // namespace

bool lies_within_any(const fs::path& path, const std::vector<fs::path>& folders) {
  return std::ranges::any_of(folders, [&](const fs::path& folder) { return is_within(path, folder); });
}

bool View::shows(const fs::path& path) const {
  return std::ranges::any_of(grants, [&](const Grant& grant) {
    return path.native().starts_with(grant.path.native()) && is_within(path, grant.path);
  });
}

std::vector<fs::path> View::protected_git_paths() const {
  std::vector<fs::path> paths;
  for (const Repository& repository : repositories) {
    if (!workspaces.empty() && shows(repository.folder)) {
      paths.push_back(repository.folder);
    }
  }
  for (const fs::path& workspace : workspaces) {
    paths.push_back(workspace / ".git");
  }
  // A mount hides the earlier ones below it, so a folder must come before what it holds.
  std::ranges::sort(paths);
  paths.erase(std::ranges::unique(paths).begin(), paths.end());
  return paths;
}

Views::Views(const SandboxSettings& settings) : mode_(settings.mode), hidden_{"/proc", "/dev", "/sys"} {
  for (const fs::path& path : settings.hidden) {
    hidden_.push_back(resolved(path));
  }
  for (const fs::path& root : settings.roots) {
    roots_.push_back(request(root_links_, root, Grant::Kind::write));
  }
  std::erase_if(root_links_, [](const Grant& grant) { return grant.kind != Grant::Kind::link; });
  for (const fs::path& path : settings.read_paths) {
    request(program_grants_, path, Grant::Kind::read);
  }
  const SystemPaths system = find_system_paths(settings.mode);
  for (const fs::path& path : system.readable) {
    request(program_grants_, path, Grant::Kind::read);
  }
  for (const fs::path& path : system.of_toolchains) {
    request(toolchain_grants_, path, Grant::Kind::read);
  }
  hidden_.insert(hidden_.end(), system.secret.begin(), system.secret.end());
  program_grants_ = without_repeats(std::move(program_grants_));
}

View Views::view_for(const Launch& launch) const {
  View view;
  std::vector<Grant> wanted = launch.file_operation ? std::vector<Grant>() : program_grants_;
  if (!launch.file_operation && launch.uses_toolchains) {
    wanted.insert(wanted.end(), toolchain_grants_.begin(), toolchain_grants_.end());
  }
  std::vector<fs::path> withheld;
  if (launch.grant_roots) {
    add_roots(launch, view, wanted);
    withheld = withheld_from(view);
  }
  if (launch.host_network) {
    for (const char* path : network_paths) {
      request(wanted, path, Grant::Kind::read);
    }
  }
  const auto is_planted_link = [&](const fs::path& path) {
    return lies_within_any(path.lexically_normal(), roots_) && !lies_within_any(resolved(path), roots_);
  };
  for (const fs::path& path : launch.read_paths) {
    if (!is_planted_link(path)) {
      request(wanted, path, Grant::Kind::read);
    }
  }
  for (const fs::path& path : launch.write_paths) {
    if (!is_planted_link(path)) {
      view.workspaces.push_back(request(wanted, path, Grant::Kind::write));
    }
  }
  for (const Grant& grant : wanted) {
    admit(grant, withheld, view.grants);
  }
  view.grants = without_repeats(std::move(view.grants));
  std::erase_if(view.workspaces, [&](const fs::path& folder) { return !view.shows(folder); });
  return view;
}

void Views::add_roots(const Launch& launch, View& view, std::vector<Grant>& wanted) const {
  const PathLimits& limits = launch.limits;
  const Grant::Kind kind = limits.roots_are_read_only ? Grant::Kind::read : Grant::Kind::write;
  view.roots = limits.workspace ? limits.workspace->roots : roots_;
  wanted.insert(wanted.end(), root_links_.begin(), root_links_.end());
  for (const fs::path& root : view.roots) {
    wanted.push_back({.kind = kind, .path = root, .may_be_swapped = true});
  }
  if (!limits.roots_are_read_only) {
    view.workspaces = view.roots;
  }
  // A file operation has no use for git, and touches only a path in the roots.
  if (!launch.file_operation) {
    view.repositories = repositories_of(limits.workspace.value_or(Workspace::of(roots_)));
  }
  for (const Repository& repository : view.repositories) {
    if (repository.is_outside_roots) {
      wanted.push_back({.kind = kind, .path = repository.folder, .may_be_swapped = true});
    }
  }
}

/// What a wider grant must not show, as /usr would show an allowed root in /usr/src.
std::vector<fs::path> Views::withheld_from(const View& view) const {
  std::vector<fs::path> withheld;
  std::ranges::copy_if(roots_, std::back_inserter(withheld),
                       [&](const fs::path& root) { return !lies_within_any(root, view.roots); });
  for (const Repository& repository : view.repositories) {
    // With mounts, these are covered up instead, so that git can make its lock files beside them.
    if (mode_ == SandboxMode::landlock) {
      std::ranges::copy(repository.foreign_worktrees, std::back_inserter(withheld));
    }
  }
  return withheld;
}

/// A folder that holds something hidden or withheld is given entry by entry, without it. Covering it up
/// instead would not work with Landlock alone, nor for a file that is replaced while the program runs.
void Views::admit(const Grant& grant, const std::vector<fs::path>& withheld,
                  std::vector<Grant>& admitted) const {
  if (is_hidden(grant.path) || std::ranges::count(withheld, grant.path) > 0) {
    return;
  }
  std::error_code absent;
  const fs::file_status status = fs::symlink_status(grant.path, absent);
  const auto lies_inside = [&](const fs::path& hidden) {
    return hidden.native().starts_with(grant.path.native()) && is_within(hidden, grant.path) &&
           fs::exists(hidden, absent);
  };
  if (grant.kind == Grant::Kind::link) {
    admitted.push_back(grant);
    return;
  }
  if (fs::is_symlink(status)) {
    admitted.push_back({Grant::Kind::link, grant.path, fs::read_symlink(grant.path, absent)});
  } else if (fs::is_directory(status) &&
             (std::ranges::any_of(hidden_, lies_inside) || std::ranges::any_of(withheld, lies_inside))) {
    for (const fs::directory_entry& entry : entries_of(grant.path)) {
      admit({.kind = grant.kind, .path = entry.path(), .may_be_swapped = grant.may_be_swapped}, withheld,
            admitted);
    }
  } else if (fs::is_directory(status) ||
             (fs::is_regular_file(status) && !lies_within_any(grant.path, hidden_))) {
    admitted.push_back(grant);
  }
}

bool Views::is_hidden(const fs::path& path) const {
  return std::ranges::any_of(hidden_, [&](const fs::path& hidden) {
    if (!path.native().starts_with(hidden.native())) {
      return false;
    }
    const std::string_view rest = std::string_view(path.native()).substr(hidden.native().size());
    std::error_code absent;
    const bool is_companion = (rest.starts_with('-') || rest.starts_with('.')) && !rest.contains('/');
    return rest.empty() || (is_companion && !fs::is_directory(path, absent));
  });
}

}  // namespace engine::sandbox

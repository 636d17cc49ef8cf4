#include "sandbox/view.hpp"

#include <algorithm>
#include <array>

namespace engine::sandbox {
namespace {

constexpr std::array system_paths{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64",
                                  // Not all of /etc: root can read its secrets even without capabilities.
                                  "/etc/alternatives", "/etc/fonts", "/etc/group", "/etc/hosts",
                                  "/etc/ld.so.cache", "/etc/localtime", "/etc/mime.types",
                                  "/etc/nsswitch.conf", "/etc/os-release", "/etc/passwd", "/etc/protocols",
                                  "/etc/services", "/etc/ssl/openssl.cnf"};
constexpr std::array network_paths{"/etc/resolv.conf", "/etc/ssl/certs"};

/// Debian links some runtimes' own files into /etc, under names with a version.
bool is_runtime_setting(const std::string& name, SandboxMode mode) {
  // Python fails only if it can see its folder but not read it, as happens with Landlock alone.
  return name.starts_with("java-") || (name.starts_with("python3.") && mode == SandboxMode::landlock);
}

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

Views::Views(const SandboxSettings& settings) : hidden_{"/proc", "/dev", "/sys"} {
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
  for (const char* path : system_paths) {
    request(program_grants_, path, Grant::Kind::read);
  }
  for (const fs::directory_entry& entry : entries_of("/etc")) {
    if (is_runtime_setting(entry.path().filename(), settings.mode)) {
      request(program_grants_, entry.path(), Grant::Kind::read);
    }
  }
  program_grants_ = without_repeats(std::move(program_grants_));
}

View Views::view_for(const Launch& launch) const {
  View view;
  std::vector<Grant> wanted = launch.file_operation ? std::vector<Grant>() : program_grants_;
  // A folder such as /usr may hold an allowed root, and must not show what the task's own roots leave out.
  std::vector<fs::path> withheld;
  if (launch.grant_roots) {
    add_roots(launch.limits, view, wanted);
    std::ranges::copy_if(roots_, std::back_inserter(withheld),
                         [&](const fs::path& root) { return !lies_within_any(root, view.roots); });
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

void Views::add_roots(const PathLimits& limits, View& view, std::vector<Grant>& wanted) const {
  view.roots = limits.workspace ? limits.workspace->roots : roots_;
  wanted.insert(wanted.end(), root_links_.begin(), root_links_.end());
  const Grant::Kind kind = limits.roots_are_read_only ? Grant::Kind::read : Grant::Kind::write;
  for (const fs::path& root : view.roots) {
    wanted.push_back({.kind = kind, .path = root, .may_be_swapped = true});
  }
  if (!limits.roots_are_read_only) {
    view.workspaces = view.roots;
  }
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

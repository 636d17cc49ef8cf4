#include "builtins/tool_path.hpp"

#include <algorithm>
#include <climits>
#include <deque>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "builtins/look_alikes.hpp"
#include "security/unicode.hpp"

namespace engine::builtins {
namespace {

/// This is Linux's own limit.
constexpr int max_links = 40;
/// Matching resolves each folder on the way, which takes quadratic time.
constexpr int max_matched_depth = 40;

std::unexpected<ToolOutput> refuse(Reason reason, std::string_view explanation) {
  return std::unexpected(tool_failure(reason, security::escape_invisible(explanation)));
}

std::unexpected<ToolOutput> refuse_outside(std::string_view given, const Workspace& workspace,
                                           const TemporaryFolder& temporary) {
  const std::vector<std::string> names(workspace.roots.begin(), workspace.roots.end());
  return refuse(
      Reason::permission_denied,
      fmt::format("{} leads outside the allowed roots ({}){}", given, fmt::join(names, ", "),
                  temporary.inside.empty() ? "" : " and this task's own " + temporary.inside.string()));
}

bool is_missing(const fs::path& path) {
  std::error_code problem;
  return !path.empty() && fs::symlink_status(path, problem).type() == fs::file_type::not_found;
}

/// Where the host has `folder`. Empty if the task does not reach it.
fs::path folder_to_search(const fs::path& folder, const Workspace& workspace,
                          const TemporaryFolder& temporary) {
  const fs::path resolved = resolve_links(folder, temporary).value_or("/");
  const bool is_reached = workspace.root_of(resolved) != nullptr || temporary.holds(resolved);
  return is_reached ? temporary.host_path_of(resolved) : fs::path();
}

/// Replaces each name that does not exist by its look-alike, if it has one.
std::expected<fs::path, ToolOutput> spelling_on_disk(const fs::path& named, const Workspace& workspace,
                                                     const TemporaryFolder& temporary) {
  fs::path spelled = named.root_path();
  for (const fs::path& name : named.relative_path()) {
    const fs::path folder = folder_to_search(spelled, workspace, temporary);
    std::vector<std::string> others;
    if (!folder.empty() && is_missing(folder / name)) {
      others = look_alikes_in(folder, name);
    }
    if (others.size() > 1) {
      std::ranges::transform(others, others.begin(), spelled_out);
      return refuse(Reason::ambiguous_match,
                    fmt::format("{} does not exist, and several names look like it: {}",
                                (spelled / name).string(), fmt::join(others, ", ")));
    }
    spelled /= others.empty() ? name : fs::path(others.front());
  }
  return spelled;
}

}  // namespace

bool TemporaryFolder::holds(const fs::path& path) const {
  if (inside.empty() || !is_within(path, inside)) {
    return false;
  }
  const fs::path top = inside / *path.lexically_relative(inside).begin();
  return std::ranges::none_of(allowed_roots, [&](const fs::path& root) {
    return is_within(inside, root) ? root == inside : path != inside && is_within(root, top);
  });
}

fs::path TemporaryFolder::host_path_of(const fs::path& path) const {
  if (!holds(path)) {
    return path;
  }
  return on_host.empty() ? fs::path()
                         : fs::path(on_host.native() + path.native().substr(inside.native().size()));
}

std::optional<fs::path> resolve_links(const fs::path& path, const TemporaryFolder& temporary) {
  std::deque<fs::path> parts(path.begin(), path.end());
  fs::path resolved;
  for (int links = 0; !parts.empty();) {
    const fs::path part = std::move(parts.front());
    parts.pop_front();
    if (part == "..") {
      resolved = resolved.parent_path();
    } else if (!part.empty() && part != ".") {
      std::error_code not_a_link;
      const fs::path target = fs::read_symlink(temporary.host_path_of(resolved / part), not_a_link);
      if (not_a_link) {
        resolved /= part;
      } else if (++links > max_links) {
        return std::nullopt;
      }
      parts.insert(parts.begin(), target.begin(), target.end());
    }
    if (resolved.native().size() >= PATH_MAX) {
      return std::nullopt;
    }
  }
  return resolved;
}

std::expected<ToolPath, ToolOutput> check_path(std::string_view given, permissions::PathAccess access,
                                               const Workspace& workspace, const TemporaryFolder& temporary) {
  if (given.contains('\0') || given.size() >= PATH_MAX) {
    return refuse(Reason::invalid_input, "a path must be under 4096 bytes, with no NUL character");
  }
  if (permissions::is_disguised_restricted_path(given, access)) {
    return refuse(Reason::permission_denied,
                  fmt::format("{} is a Windows spelling of a restricted path", given));
  }
  const fs::path named = workspace.cwd / given;
  // The host's view comes first, since a root may be named by a link in the host's /tmp.
  auto resolved = resolve_links(named);
  const bool is_in_root = resolved && workspace.root_of(*resolved) != nullptr;
  if (!is_in_root) {
    resolved = resolve_links(named, temporary);
  }
  if (!resolved) {
    return refuse(Reason::invalid_input,
                  fmt::format("{} has symbolic links that loop or lead too far", given));
  }
  const bool needs_shell = given == "~" || given.starts_with("~/") || given.starts_with("$TMPDIR");
  if (needs_shell || (workspace.root_of(*resolved) == nullptr && !temporary.holds(*resolved))) {
    return refuse_outside(given, workspace, temporary);
  }
  ToolPath path{.resolved = *resolved,
                .named = named.lexically_normal(),
                .spelled = named.lexically_normal(),
                .on_host = is_in_root ? *resolved : temporary.host_path_of(*resolved)};
  // A link named `.env` is restricted, just as a link to such a file is.
  for (const fs::path& name : {path.named, path.resolved}) {
    if (const auto why = permissions::why_restricted(name, access)) {
      path.restriction = fmt::format("{} is {}", name.string(), *why);
    }
  }
  return path;
}

std::expected<ToolPath, ToolOutput> match_path(std::string_view given, permissions::PathAccess access,
                                               const Workspace& workspace, const TemporaryFolder& temporary) {
  ToolPath typed = TRY(check_path(given, access, workspace, temporary));
  if (!is_missing(typed.on_host) || std::ranges::count(given, '/') > max_matched_depth) {
    return typed;
  }
  const fs::path spelled = TRY(spelling_on_disk(workspace.cwd / given, workspace, temporary));
  ToolPath path = TRY(check_path(spelled.native(), access, workspace, temporary));
  path.named = typed.named;
  if (!path.restriction) {
    path.restriction = typed.restriction;
  }
  return path;
}

std::string shown_path(const fs::path& path, const Workspace& workspace) {
  return is_within(path, workspace.cwd) ? path.lexically_relative(workspace.cwd) : path;
}

}  // namespace engine::builtins

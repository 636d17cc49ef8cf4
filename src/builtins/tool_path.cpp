#include "builtins/tool_path.hpp"

#include <climits>
#include <deque>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "security/unicode.hpp"

namespace engine::builtins {
namespace {

/// This is Linux's own limit.
constexpr int max_links = 40;

std::unexpected<ToolOutput> refuse(Reason reason, std::string_view explanation) {
  return std::unexpected(tool_failure(reason, security::escape_invisible(explanation)));
}

}  // namespace

std::optional<fs::path> resolve_links(const fs::path& path) {
  std::deque<fs::path> parts(path.begin(), path.end());
  fs::path resolved;
  for (int links = 0; !parts.empty();) {
    const fs::path part = std::move(parts.front());
    parts.pop_front();
    if (part == "..") {
      resolved = resolved.parent_path();
    } else if (!part.empty() && part != ".") {
      std::error_code not_a_link;
      const fs::path target = fs::read_symlink(resolved / part, not_a_link);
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
                                               const Workspace& workspace) {
  if (given.contains('\0') || given.size() >= PATH_MAX) {
    return refuse(Reason::invalid_input, "a path must be under 4096 bytes, with no NUL character");
  }
  if (permissions::is_disguised_restricted_path(given, access)) {
    return refuse(Reason::permission_denied,
                  fmt::format("{} is a Windows spelling of a restricted path", given));
  }
  const fs::path named = workspace.cwd / given;
  const auto resolved = resolve_links(named);
  if (!resolved) {
    return refuse(Reason::invalid_input,
                  fmt::format("{} has symbolic links that loop or lead too far", given));
  }
  if (given == "~" || given.starts_with("~/") || workspace.root_of(*resolved) == nullptr) {
    const std::vector<std::string> names(workspace.roots.begin(), workspace.roots.end());
    return refuse(
        Reason::permission_denied,
        fmt::format("{} leads outside the allowed roots ({}); only bash reaches this task's /tmp and home",
                    given, fmt::join(names, ", ")));
  }
  // A link named `.env` is restricted, just as a link to such a file is.
  for (const fs::path& name : {*resolved, named.lexically_normal()}) {
    if (const auto why = permissions::why_restricted(name, access)) {
      return ToolPath{*resolved, fmt::format("{} is {}", name.string(), *why), named.lexically_normal()};
    }
  }
  return ToolPath{.resolved = *resolved, .named = named.lexically_normal()};
}

}  // namespace engine::builtins

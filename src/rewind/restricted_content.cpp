#include "rewind/restricted_content.hpp"

#include <map>
#include <utility>

#include "permissions/shell/restricted_paths.hpp"

namespace engine::rewind {

RestrictedContent::RestrictedContent(const workspace::FileHistory& history, permissions::ReadFilter filter)
    : filter_(std::move(filter)) {
  const std::set<std::string_view> contents = contents_found(history);
  for (const workspace::Checkpoint& checkpoint : history) {
    for (const sandbox::FileChange& change : checkpoint.changes) {
      if (contents.contains(change.after.content)) {
        holders_.insert(change.path);
      }
    }
    for (const auto& [from, to] : checkpoint.moves) {
      if (may_be_at(from)) {
        holders_.insert(to);
      }
    }
  }
}

bool RestrictedContent::may_be_at(const std::string& path) const {
  return holders_.contains(path) || permissions::why_restricted(path, permissions::PathAccess::read) ||
         filter_.leaves_out(path);
}

/// What the restricted files held. A file that the task made from a template, and then edited, does not make
/// that template a secret.
std::set<std::string_view> RestrictedContent::contents_found(const workspace::FileHistory& history) const {
  std::set<std::string_view> contents;
  std::map<std::string_view, std::string_view> left_at;
  for (const workspace::Checkpoint& checkpoint : history) {
    for (const auto& [path, before, after] : checkpoint.changes) {
      const bool is_own = std::exchange(left_at[path], after.content) == before.content;
      const bool is_own_edit = is_own && workspace::has_content(after);
      if (!is_own_edit && workspace::has_content(before) && may_be_at(path)) {
        contents.insert(before.content);
      }
    }
  }
  contents.erase("");
  return contents;
}

}  // namespace engine::rewind

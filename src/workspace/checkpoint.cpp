#include "workspace/checkpoint.hpp"

#include <map>

namespace engine::workspace {
namespace {

/// The object id of an empty file.
constexpr std::string_view empty_content = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";

}  // namespace

bool has_content(const sandbox::FileState& state) {
  return state.kind == sandbox::FileKind::file
             ? state.content != empty_content
             : state.kind == sandbox::FileKind::too_large || state.kind == sandbox::FileKind::ignored ||
                   state.kind == sandbox::FileKind::unreadable;
}

std::string_view action_between(const sandbox::FileState& before, const sandbox::FileState& after) {
  if (after.kind == sandbox::FileKind::absent) {
    return "delete";
  }
  return before.kind == sandbox::FileKind::absent ? "create" : "modify";
}

std::vector<NetChange> net_changes(const FileHistory& history) {
  std::map<std::string_view, NetChange> by_path;
  // By path, whether it is known that the task made the last change.
  std::map<std::string_view, bool> is_own;
  for (const Checkpoint& checkpoint : history) {
    // A rewind replaces someone else's content only when the user forces it to.
    const bool is_rewind = checkpoint.is_sure && checkpoint.turn == 0;
    for (const sandbox::FileChange& change : checkpoint.changes) {
      const auto [entry, is_first] = by_path.try_emplace(change.path, change);
      NetChange& net = entry->second;
      net.is_mixed = net.is_mixed || !checkpoint.is_sure || (!is_first && net.change.after != change.before);
      const bool found_own = std::exchange(is_own[change.path], checkpoint.is_sure) &&
                             change.before.content == net.change.after.content;
      if (!is_first && !is_rewind && has_content(change.before) && !found_own) {
        net.foreign.push_back(change.before);
      }
      net.change.after = change.after;
      if (net.change.after == net.change.before && net.foreign.empty()) {
        by_path.erase(entry);
      }
    }
  }
  std::vector<NetChange> changes;
  changes.reserve(by_path.size());
  for (auto& [path, net] : by_path) {
    changes.push_back(std::move(net));
  }
  return changes;
}

}  // namespace engine::workspace

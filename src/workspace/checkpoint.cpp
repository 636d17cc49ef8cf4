#include "workspace/checkpoint.hpp"

#include <map>

namespace engine {

std::vector<NetChange> net_changes(const FileHistory& history) {
  std::map<std::string_view, NetChange> by_path;
  for (const Checkpoint& checkpoint : history) {
    for (const FileChange& change : checkpoint.changes) {
      const auto [entry, is_first] = by_path.try_emplace(change.path, change);
      NetChange& net = entry->second;
      net.is_mixed = net.is_mixed || !checkpoint.is_sure || (!is_first && net.change.after != change.before);
      net.change.after = change.after;
      if (net.change.after == net.change.before) {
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

}  // namespace engine

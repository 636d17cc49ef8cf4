#include "workspace/own_changes.hpp"

namespace engine::workspace {
namespace {

sandbox::FileState without_folder(const sandbox::FileState& state) {
  return state.kind == sandbox::FileKind::folder ? sandbox::FileState() : state;
}

void append(sandbox::FileChanges& changes, sandbox::FileChange change) {
  if (!changes.empty() && change.before == changes.front().before) {
    // Someone has put the file back, and the earlier work went with that.
    changes.clear();
  } else if (!changes.empty() && change.before == changes.back().after) {
    change.before = changes.back().before;
    changes.pop_back();
  }
  if (change.before != change.after) {
    changes.push_back(std::move(change));
  }
}

}  // namespace

OwnChanges own_changes(const FileHistory& history) {
  OwnChanges own;
  for (const Checkpoint& checkpoint : history) {
    const bool is_inherited = !checkpoint.is_sure && checkpoint.turn == 0;
    if (is_inherited) {
      continue;
    }
    if (!checkpoint.gap.empty()) {
      own.gaps.insert(checkpoint.gap);
    }
    for (const auto& [path, before, after] : checkpoint.changes) {
      sandbox::FileChange change{path, without_folder(before), without_folder(after)};
      if (sandbox::is_in_repository(path) || change.before == change.after) {
        continue;
      }
      if (checkpoint.is_sure) {
        append(own.by_path[path], std::move(change));
      } else {
        own.unsure.insert(path);
      }
    }
  }
  std::erase_if(own.by_path, [](const auto& entry) {
    return entry.second.empty() || entry.second.front().before == entry.second.back().after;
  });
  return own;
}

}  // namespace engine::workspace

#include "workspace/lineage.hpp"

namespace engine {
namespace {

/// The object id of an empty file.
constexpr std::string_view empty_content = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";

const Lineage::Paths& found_in(const std::map<std::string_view, Lineage::Paths>& lists,
                               std::string_view key) {
  static const Lineage::Paths none;
  const auto found = lists.find(key);
  return found == lists.end() ? none : found->second;
}

}  // namespace

bool has_content(const FileState& state) {
  return state.kind == FileKind::file
             ? state.content != empty_content
             : state.kind == FileKind::too_large || state.kind == FileKind::ignored ||
                   state.kind == FileKind::unreadable;
}

Lineage::Lineage(const FileHistory& history) : history_(history) {
  std::map<std::string_view, const FileState*> left;
  for (std::size_t index = 0; index < history.size(); ++index) {
    for (const auto& [path, before, after] : history[index].changes) {
      const FileState* last = std::exchange(left[path], &after);
      if (has_content(after) && !after.content.empty()) {
        written_to_[after.content].insert(path);
      }
      if (!has_content(before)) {
        continue;
      }
      replaced_at_[path].insert(before.content);
      if (!has_content(after)) {
        removed_in_.emplace(path, index);
      }
      if (last != nullptr && last->content != before.content) {
        foreign_.emplace(path, &before);
      }
    }
    for (const auto& [from, to] : history[index].moves) {
      moved_to_[from].insert(to);
    }
  }
}

void Lineage::add_holders(std::string_view path, const FileState& content, Paths& holders) const {
  std::vector<std::string_view> unvisited;
  const auto add = [&](const Paths& paths) {
    for (const std::string_view holder : paths) {
      if (holder != path && holders.insert(holder).second) {
        unvisited.push_back(holder);
      }
    }
  };
  add(found_in(written_to_, content.content));
  add(found_in(moved_to_, path));
  Paths followed_contents;
  while (!unvisited.empty()) {
    const std::string_view holder = unvisited.back();
    unvisited.pop_back();
    add(found_in(moved_to_, holder));
    // Old checkpoints and snapshots show a rename only by the content, which vanishes and appears elsewhere.
    for (const std::string_view replaced : found_in(replaced_at_, holder)) {
      if (removed_in_.contains(holder) && followed_contents.insert(replaced).second) {
        add(found_in(written_to_, replaced));
      }
    }
  }
}

void Lineage::add_possible_holders(const Paths& paths, Paths& holders) const {
  std::map<std::int64_t, std::size_t> last_removal_of_turn;
  for (const std::string_view path : paths) {
    if (const auto removal = removed_in_.find(path); removal != removed_in_.end()) {
      std::size_t& last = last_removal_of_turn[history_[removal->second].turn];
      last = std::max(last, removal->second);
    }
  }
  for (std::size_t index = 0; index < history_.size(); ++index) {
    const auto last = last_removal_of_turn.find(history_[index].turn);
    if (last == last_removal_of_turn.end() || index > last->second) {
      continue;
    }
    for (const auto& [made, before, after] : history_[index].changes) {
      if (before.kind == FileKind::absent && has_content(after) && holders.insert(made).second) {
        add_holders(made, after, holders);
      }
    }
  }
}

}  // namespace engine

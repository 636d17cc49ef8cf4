#include "workspace/lineage.hpp"

#include <algorithm>

namespace engine::workspace {
namespace {

/// Whether a path goes only when its repository does. A snapshot has `.git/refs` in place of HEAD.
bool is_head(std::string_view path) {
  const bool is_of_submodule =
      path.contains("/.git/modules/") && !path.contains("/refs/") && !path.contains("/worktrees/");
  return path.ends_with(is_of_submodule ? "/HEAD" : "/.git/HEAD") || path.ends_with("/.git/refs");
}

const Lineage::Paths& found_in(const std::map<std::string_view, Lineage::Paths>& lists,
                               std::string_view key) {
  static const Lineage::Paths none;
  const auto found = lists.find(key);
  return found == lists.end() ? none : found->second;
}

}  // namespace

Lineage::Lineage(const FileHistory& history) : history_(history) {
  Paths own_heads;
  for (std::size_t index = 0; index < history.size(); ++index) {
    for (const sandbox::FileChange& change : history[index].changes) {
      add_change(change, index, own_heads);
    }
    for (const auto& [from, to] : history[index].moves) {
      moved_to_[from].insert(to);
    }
  }
}

void Lineage::add_change(const sandbox::FileChange& change, std::size_t index, Paths& own_heads) {
  const auto& [path, before, after] = change;
  if (after.kind == sandbox::FileKind::absent) {
    existing_.erase(path);
  } else {
    existing_.insert(path);
  }
  if (has_content(after) && !after.content.empty()) {
    written_to_[after.content].insert(path);
  }
  if (has_content(before)) {
    replaced_at_[path].insert(before.content);
    replaced_within_[path] = index + 1;
    if (!has_content(after)) {
      emptied_.insert(path);
    }
  } else if (is_head(path) && before.kind == sandbox::FileKind::absent) {
    own_heads.insert(path);
  } else if (is_head(path) && after.kind != sandbox::FileKind::repository) {
    replaced_within_[path] = index + 1;
    if (own_heads.erase(path) == 0) {
      vacated_heads_.insert(path);
    }
  }
}

void Lineage::add_holders(std::string_view path, const sandbox::FileState& content, Paths& holders) const {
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
      if (emptied_.contains(holder) && followed_contents.insert(replaced).second) {
        add(found_in(written_to_, replaced));
      }
    }
  }
}

Lineage::Paths Lineage::possible_holders(const Paths& paths) const {
  std::size_t end = 0;
  const auto extend_to_last_change_of = [&](std::string_view path) {
    if (const auto count = replaced_within_.find(path); count != replaced_within_.end()) {
      end = std::max(end, count->second);
    }
  };
  std::ranges::for_each(paths, extend_to_last_change_of);
  std::ranges::for_each(destinations_of(paths), extend_to_last_change_of);
  Paths holders;
  for (std::size_t index = 0; index < end; ++index) {
    for (const auto& [path, before, after] : history_[index].changes) {
      if (after.kind != sandbox::FileKind::absent && after.kind != sandbox::FileKind::repository) {
        holders.insert(path);
        extend_to_last_change_of(path);
      }
    }
  }
  return holders;
}

Lineage::Paths Lineage::removed_repositories() const {
  Paths removed = vacated_heads_;
  std::erase_if(removed, [this](std::string_view head) {
    return std::ranges::any_of(destinations_of({head}),
                               [this](std::string_view path) { return existing_.contains(path); });
  });
  return removed;
}

Lineage::Paths Lineage::taken_from_repositories() const {
  Paths sources;
  for (const auto& [from, destinations] : moved_to_) {
    if (sandbox::is_in_repository(from)) {
      sources.insert(from);
    }
  }
  Paths taken = destinations_of(std::move(sources));
  std::erase_if(taken, sandbox::is_in_repository);
  return taken;
}

/// Follows renames. One of `paths` is returned only if something was renamed to it.
Lineage::Paths Lineage::destinations_of(Paths paths) const {
  Paths destinations;
  while (!paths.empty()) {
    for (const std::string_view to : found_in(moved_to_, paths.extract(paths.begin()).value())) {
      if (destinations.insert(to).second) {
        paths.insert(to);
      }
    }
  }
  return destinations;
}

}  // namespace engine::workspace

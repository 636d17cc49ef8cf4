#include "workspace/restore_plan.hpp"

#include <algorithm>
#include <ranges>

#include "workspace/lineage.hpp"

namespace engine::workspace {
namespace {

constexpr unsigned usual_folder_mode = 0755;

std::string why_left_out(sandbox::FileKind kind) {
  switch (kind) {
    case sandbox::FileKind::ignored:
      return "it is ignored by git, so no copy is kept";
    case sandbox::FileKind::too_large:
      return "it is too large, so no copy is kept";
    case sandbox::FileKind::unreadable:
      return "it cannot be read, so no copy is kept";
    case sandbox::FileKind::special:
      return "it is a pipe, socket or device";
    default:
      return "it is outside the roots, or in a folder of which no copy is kept";
  }
}

std::string parent_of(std::string_view path) {
  return std::string(path.substr(0, path.rfind('/')));
}

bool is_of_repository(const sandbox::FileChange& change) {
  return change.before.kind == sandbox::FileKind::repository ||
         change.after.kind == sandbox::FileKind::repository;
}

/// Every ref counts as `.git/refs`.
std::string repository_part(const std::string& path) {
  return path.substr(0, path.find("/.git/")) + (path.ends_with("/index") ? "/.git/index" : "/.git/refs");
}

/// The contents that some path holds once a restore is over.
class Survivors {
 public:
  void add(const sandbox::FileState& state) {
    if (has_content(state) && !state.content.empty()) {
      contents_.insert(state.content);
    }
  }
  /// Whether a state has content that no path will hold.
  [[nodiscard]] bool lack(const sandbox::FileState& state) const {
    return has_content(state) && !contents_.contains(state.content);
  }

 private:
  std::set<std::string> contents_;
};

class Planner {
 public:
  Planner(const FileHistory& history, const PresentPaths& present, bool force)
      : history_(history),
        changes_(net_changes(history)),
        lineage_(history),
        present_(present),
        force_(force) {}

  RestorePlan plan() && {
    for (const NetChange& net : changes_) {
      consider(net);
    }
    if (force_) {
      add_missing_folders();
    } else {
      keep_moved_work_trees();
    }
    for (const std::string_view path : lineage_.taken_from_repositories()) {
      // Its empty files and folders are part of the repository too.
      leave_if_planned(std::string(path));
    }
    // Each step that is given up can stand in the way of others.
    for (std::size_t count = SIZE_MAX; steps_.size() < count;) {
      count = steps_.size();
      check_folders();
      keep_known_holders();
      keep_possible_holders();
    }
    for (auto& [path, step] : steps_) {
      plan_.steps.push_back(std::move(step));
    }
    std::ranges::transform(history_, std::inserter(plan_.gaps, plan_.gaps.end()), &Checkpoint::gap);
    plan_.gaps.erase("");
    return std::move(plan_);
  }

 private:
  void consider(const NetChange& net) {
    const auto& [path, wanted, left] = net.change;
    const sandbox::FileState& now = present_.at(path).state;
    if (now == wanted) {
      if (!force_ && wanted == left) {
        // The task put the path back itself, over someone else's content.
        plan_.conflicts.insert(path);
      }
      return;
    }
    if (is_of_repository(net.change)) {
      plan_.repositories.insert(repository_part(path));
    } else if (!wanted.is_kept() || !now.is_kept()) {
      // Not even with `force`: replacing what has no copy could not be undone.
      plan_.not_restored[path] = why_left_out(wanted.is_kept() ? now.kind : wanted.kind);
    } else if (!force_ && (net.is_mixed || now != left)) {
      plan_.conflicts.insert(path);
    } else if (!has_copy(net.change)) {
      plan_.not_restored[path] = "its copy is missing from the checkpoint store";
    } else {
      steps_[path] = {path, now, wanted};
    }
  }

  [[nodiscard]] bool has_copy(const sandbox::FileChange& change) const {
    return change.before.kind == sandbox::FileKind::file ? present_.at(change.path).has_wanted_copy
                                                         : change.before.is_kept();
  }

  /// What is at a path once the steps are taken.
  [[nodiscard]] const sandbox::FileState& outcome_at(const std::string& path) const {
    static const sandbox::FileState top{.kind = sandbox::FileKind::unseen};
    if (const auto step = steps_.find(path); step != steps_.end()) {
      return step->second.after;
    }
    return path.empty() ? top : present_.at(path).state;
  }

  void add_missing_folders() {
    for (const auto& [path, step] : steps_) {
      for (std::string folder = parent_of(path); step.after.kind != sandbox::FileKind::absent &&
                                                 outcome_at(folder).kind == sandbox::FileKind::absent;
           folder = parent_of(folder)) {
        steps_[folder] = {folder, present_.at(folder).state, {sandbox::FileKind::folder, usual_folder_mode}};
      }
    }
  }

  /// A `.git`, whether a folder or a file, is never moved back, so its work tree stays with it.
  void keep_moved_work_trees() {
    for (const Checkpoint& checkpoint : history_) {
      for (const auto& [from, to] : checkpoint.moves) {
        if (from.ends_with("/.git") && to.ends_with("/.git")) {
          leave_folder_as_conflict(parent_of(from));
          leave_folder_as_conflict(parent_of(to));
          // A submodule works only where its superproject says that it is.
          for (std::string above = parent_of(parent_of(to)); !above.empty(); above = parent_of(above)) {
            leave_if_planned(above + "/.gitmodules");
          }
        }
      }
    }
  }

  void leave_folder_as_conflict(const std::string& folder) {
    const std::string inside = folder + "/";
    for (auto step = steps_.lower_bound(inside); step != steps_.end() && step->first.starts_with(inside);) {
      leave_as_conflict((step++)->first);
    }
    leave_if_planned(folder);
  }

  void check_folders() {
    // A folder comes before what it holds.
    std::vector<std::string> paths;
    std::ranges::copy(std::views::keys(steps_), std::back_inserter(paths));
    std::map<std::string, std::size_t> removed_from;
    for (const std::string& path : std::views::reverse(paths)) {
      const sandbox::FileChange& step = steps_.at(path);
      if (step.before.kind == sandbox::FileKind::folder && step.after.kind != sandbox::FileKind::folder &&
          removed_from[path] < present_.at(path).entries) {
        give_up(path, "it is a folder, and holds something that stays");
      } else if (step.after.kind == sandbox::FileKind::absent) {
        ++removed_from[parent_of(path)];
      }
    }
    for (const std::string& path : paths) {
      const sandbox::FileKind parent = outcome_at(parent_of(path)).kind;
      if (!steps_.contains(path) || outcome_at(path).kind == sandbox::FileKind::absent ||
          parent == sandbox::FileKind::folder || parent == sandbox::FileKind::unseen) {
        continue;
      }
      if (parent == sandbox::FileKind::absent && !force_) {
        leave_as_conflict(path);
      } else {
        give_up(path, "a file or a link has taken the place of its folder");
      }
    }
  }

  /// The contents that the task found at a path and did not create, and that are not coming back to it.
  [[nodiscard]] std::vector<sandbox::FileState> displaced_from(const NetChange& net) const {
    std::vector<sandbox::FileState> contents;
    // An undo can bring back whatever has a copy, so `force` may take the rest.
    if (!force_) {
      contents = net.foreign;
    }
    if (!force_ || !has_copy(net.change)) {
      contents.push_back(net.change.before);
    }
    std::erase_if(contents, [&](const sandbox::FileState& state) {
      return !has_content(state) || outcome_at(net.change.path).content == state.content;
    });
    return contents;
  }

  /// Displaced content stays wherever a record shows that the task put it.
  void keep_known_holders() {
    Lineage::Paths holders;
    for (const NetChange& net : changes_) {
      for (const sandbox::FileState& content : displaced_from(net)) {
        lineage_.add_holders(net.change.path, content, holders);
      }
    }
    for (const std::string_view holder : holders) {
      const auto step = steps_.find(std::string(holder));
      if (step != steps_.end() && has_content(step->second.before)) {
        leave_as_conflict(step->first);
      }
    }
  }

  /// Displaced content of which no exact copy stays may have been packed or merged into another file.
  void keep_possible_holders() {
    Survivors survivors;
    for (const NetChange& net : changes_) {
      survivors.add(outcome_at(net.change.path));
    }
    Lineage::Paths lost = lineage_.removed_repositories();
    const bool is_repository_lost = !lost.empty();
    for (const NetChange& net : changes_) {
      // A file that the task only edited lives on under its name. Otherwise every conflict would spread.
      const bool was_taken_away =
          force_ ? !has_content(net.change.after) : lineage_.was_emptied(net.change.path);
      if (was_taken_away && std::ranges::any_of(displaced_from(net),
                                                [&](const auto& state) { return survivors.lack(state); })) {
        lost.insert(net.change.path);
      }
    }
    for (const std::string_view holder : lineage_.possible_holders(lost)) {
      const auto step = steps_.find(std::string(holder));
      if (step == steps_.end() || !survivors.lack(step->second.before) ||
          (force_ && step->second.after.kind != sandbox::FileKind::absent)) {
        continue;
      }
      if (is_repository_lost && holder.ends_with("/HEAD") && steps_.contains(parent_of(holder))) {
        // A copy of a repository does not work without its empty folders.
        leave_folder_as_conflict(parent_of(holder));
      } else {
        leave_as_conflict(step->first);
      }
    }
  }

  void leave_if_planned(const std::string& path) {
    if (steps_.contains(path)) {
      leave_as_conflict(path);
    }
  }

  void leave_as_conflict(std::string path) {
    steps_.erase(path);
    plan_.conflicts.insert(std::move(path));
  }

  void give_up(const std::string& path, std::string reason) {
    steps_.erase(path);
    plan_.not_restored[path] = std::move(reason);
  }

  const FileHistory& history_;
  std::vector<NetChange> changes_;
  Lineage lineage_;
  const PresentPaths& present_;
  bool force_;
  std::map<std::string, sandbox::FileChange> steps_;
  RestorePlan plan_;
};

/// Adds to `not_taken` the steps that would remove content which only those already in it could have
/// restored.
void add_dependent_steps(const Lineage& lineage, const sandbox::FileChanges& steps,
                         const std::set<std::string>& failed, bool force, std::set<std::string>& not_taken) {
  Lineage::Paths holders;
  for (const sandbox::FileChange& step : steps) {
    if (not_taken.contains(step.path) && has_content(step.after)) {
      lineage.add_holders(step.path, step.after, holders);
    }
  }
  Survivors survivors;
  for (const sandbox::FileChange& step : steps) {
    if (holders.contains(step.path) && has_content(step.before)) {
      not_taken.insert(step.path);
    }
    if (!failed.contains(step.path)) {
      survivors.add(not_taken.contains(step.path) ? step.before : step.after);
    }
  }
  Lineage::Paths lost;
  for (const sandbox::FileChange& step : steps) {
    if (!force && not_taken.contains(step.path) && lineage.was_emptied(step.path) &&
        survivors.lack(step.after)) {
      lost.insert(step.path);
    }
  }
  holders = lineage.possible_holders(lost);
  for (const sandbox::FileChange& step : steps) {
    if (holders.contains(step.path) && survivors.lack(step.before)) {
      not_taken.insert(step.path);
    }
  }
}

}  // namespace

std::map<std::string, sandbox::FileState> paths_to_inspect(const FileHistory& history) {
  std::map<std::string, sandbox::FileState> wanted;
  for (NetChange& net : net_changes(history)) {
    for (std::string folder = parent_of(net.change.path);
         !folder.empty() && wanted.try_emplace(folder).second;) {
      folder = parent_of(folder);
    }
    wanted[net.change.path] = std::move(net.change.before);
  }
  return wanted;
}

RestorePlan plan_restore(const FileHistory& history, const PresentPaths& present, bool force) {
  return Planner(history, present, force).plan();
}

sandbox::FileChanges steps_to_revert(const FileHistory& history, const sandbox::FileChanges& steps,
                                     const std::set<std::string>& failed, bool force) {
  const Lineage lineage(history);
  std::set<std::string> not_taken = failed;
  // A step that is put back no longer restores its own content either.
  for (std::size_t count = 0; not_taken.size() != count;) {
    count = not_taken.size();
    add_dependent_steps(lineage, steps, failed, force, not_taken);
  }
  sandbox::FileChanges reverted;
  std::set<std::string> needed_folders;
  for (const sandbox::FileChange& step : std::views::reverse(steps)) {
    const bool is_needed = needed_folders.contains(step.path) && step.after.kind != sandbox::FileKind::folder;
    if (!failed.contains(step.path) && (is_needed || not_taken.contains(step.path))) {
      reverted.push_back({step.path, step.after, step.before});
      needed_folders.insert(parent_of(step.path));
    }
  }
  std::ranges::reverse(reverted);
  return reverted;
}

}  // namespace engine::workspace

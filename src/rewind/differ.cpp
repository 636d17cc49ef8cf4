#include "rewind/differ.hpp"

#include <ranges>

#include <fmt/format.h>

#include "base/text.hpp"
#include "journal/branches.hpp"
#include "rewind/masked_patch.hpp"
#include "rewind/restricted_content.hpp"
#include "workspace/own_changes.hpp"
#include "workspace/work_tree.hpp"

namespace engine::rewind {
namespace {

using sandbox::FileKind;

constexpr std::size_t max_files = 10'000;

std::unexpected<Error> cannot_diff(const Error& cause) {
  return fail(ErrorCode::unavailable, "The diff cannot be made now: " + cause.message,
              {{"reason", "checkpoints"}});
}

/// Git starts a patch's paths at the top of the work tree, wherever in it the task works.
fs::path root_for(const fs::path& file, const Workspace& own, const Workspace& allowed) {
  if (const auto tree = workspace::work_tree_of(own.cwd, allowed); tree && is_within(file, *tree)) {
    return *tree;
  }
  if (const fs::path* root = own.root_of(file)) {
    return workspace::work_tree_of(*root, allowed).value_or(*root);
  }
  // The task has other roots by now.
  const fs::path* root = allowed.root_of(file);
  return workspace::work_tree_of(file.parent_path(), allowed).value_or(root != nullptr ? *root : "/");
}

std::optional<Omission> why_not_kept(const sandbox::FileChanges& changes) {
  for (const sandbox::FileState& state : {changes.front().before, changes.back().after}) {
    if (!state.is_kept() || (state.kind == FileKind::file && state.content.empty())) {
      return state.kind == FileKind::too_large ? Omission::too_large : Omission::no_copy;
    }
  }
  return std::nullopt;
}

/// Git takes these for its own files, and will not put them in a tree.
bool is_reserved_by_git(const sandbox::FileChange& change) {
  const std::string path = ascii_lower(change.path);
  const bool is_link = change.before.kind == FileKind::link || change.after.kind == FileKind::link;
  return sandbox::is_in_repository(path) || (is_link && path.ends_with("/.gitmodules"));
}

void omit_restricted(TaskDiff& diff, const RestrictedContent& restricted) {
  for (auto& [path, file] : diff.files) {
    if (restricted.may_be_at(path) || std::ranges::any_of(file.changes, is_reserved_by_git)) {
      file.omitted = Omission::restricted;
    }
  }
}

/// `shown` are the paths that git does not ignore.
TaskDiff list_files(const workspace::OwnChanges& own, const std::vector<std::string>& shown,
                    const Workspace& folders, const Workspace& allowed) {
  TaskDiff diff{.gaps = own.gaps};
  for (const std::string& path : shown | std::views::take(max_files)) {
    if (own.unsure.contains(path)) {
      diff.unsure.push_back(path);
    }
    if (const auto found = own.by_path.find(path); found != own.by_path.end()) {
      diff.files[path] = {.root = root_for(path, folders, allowed),
                          .changes = found->second,
                          .omitted = why_not_kept(found->second)};
    }
  }
  if (shown.size() > max_files) {
    diff.gaps.insert(
        fmt::format("{} more files changed, past the first {}", shown.size() - max_files, max_files));
  }
  return diff;
}

/// A patch that is not UTF-8 cannot go into JSON as it is, so its file is left for a binary patch. Git makes
/// none for a link.
void take_patches(TaskDiff& diff, std::string_view records, bool as_binary,
                  const security::Secrets& secrets) {
  using Kind = workspace::PatchRecord::Kind;
  while (!records.empty()) {
    const workspace::PatchRecord record = workspace::take_record(records);
    FileDiff& file = diff.files.at(record.path);
    if (record.patch.empty()) {
      file.omitted = record.kind == Kind::too_large ? Omission::too_large : Omission::no_copy;
    } else if (auto patch = masked_patch(record, secrets); !patch) {
      file.omitted = Omission::secret;
    } else if (is_valid_utf8(*patch)) {
      file.patch = std::move(*patch);
      file.is_mixed = record.kind == Kind::mixed;
    } else if (as_binary) {
      file.omitted = Omission::not_utf8;
    }
  }
}

bool lacks_patch(const FileDiff& file) {
  return file.patch.empty() && !file.omitted;
}

}  // namespace

Async<Result<TaskDiff>> Differ::diff(std::string task_id, std::optional<std::string> message_id) {
  const auto task = journal_.tasks.find(task_id);
  if (!task) {
    co_return journal::no_such_task(task_id);
  }
  std::optional<std::set<std::int64_t>> turns;
  if (message_id) {
    const auto message = CO_TRY(journal::find_message(journal_, *task, *message_id, "message_id"));
    turns = journal::turns_of_message(journal_, task->key, message.key);
  }
  const permissions::Requester requester = CO_TRY(requester_of(*task));
  const permissions::ReadFilter filter(policy_.rules_for(requester));
  const Workspace allowed = policy_.requester_for("").workspace;

  co_await checkpoints_.flush(task->key);
  std::vector<std::string> paths;
  workspace::OwnChanges own;
  const RestrictedContent restricted = co_await journal_.brain.read([&](brain::Database& database) {
    workspace::FileHistory history = workspace::CheckpointStore(database).in_range({.task = task->key});
    RestrictedContent found(history, filter);
    std::erase_if(history,
                  [&](const workspace::Checkpoint& one) { return turns && !turns->contains(one.turn); });
    own = own_changes(history);
    std::ranges::set_union(own.by_path | std::views::keys, own.unsure, std::back_inserter(paths));
    return found;
  });
  if (paths.empty()) {
    co_return TaskDiff{.gaps = own.gaps};
  }
  const auto shown = co_await checkpoints_.without_ignored(task->key, std::move(paths));
  if (!shown) {
    co_return cannot_diff(shown.error());
  }
  std::set<fs::path> roots;
  TaskDiff diff = co_await workers_.run([&] {
    TaskDiff listed = list_files(std::exchange(own, {}), *shown, requester.workspace, allowed);
    omit_restricted(listed, restricted);
    for (const auto& [path, file] : listed.files) {
      roots.insert(file.root);
    }
    return listed;
  });
  for (const fs::path& root : roots) {
    CO_TRY(co_await add_patches(diff, root, /*as_binary=*/false));
    CO_TRY(co_await add_patches(diff, root, /*as_binary=*/true));
  }
  // Git sees no difference in those that are left, as after `chmod 600`.
  std::erase_if(diff.files, [](const auto& entry) { return lacks_patch(entry.second); });
  co_return diff;
}

/// It has the rules of the task's agent and of its latest turn.
Result<permissions::Requester> Differ::requester_of(const journal::Task& task) const {
  permissions::Requester requester = policy_.requester_for(task.id);
  requester.workspace = task.workspace.within(requester.workspace.roots);
  if (const auto agent = catalog_.agent_for(task.agent)) {
    requester.rules.push_back(TRY(permissions::parse_rules(agent->permissions, "the agent")));
  }
  if (const auto turn = journal_.turns.latest(task.key)) {
    requester.rules.push_back(TRY(permissions::parse_rules(turn->options.permissions, "the turn")));
  }
  return requester;
}

Async<Result<>> Differ::add_patches(TaskDiff& diff, fs::path root, bool as_binary) {
  std::string changes;
  co_await workers_.run([&] {
    for (const auto& [path, file] : diff.files) {
      if (file.root == root && lacks_patch(file)) {
        changes += sandbox::to_fields(file.changes);
      }
    }
  });
  if (changes.empty()) {
    co_return Result<>();
  }
  const auto records = co_await checkpoints_.diff(std::move(root), as_binary, std::move(changes));
  if (!records) {
    co_return cannot_diff(records.error());
  }
  co_await workers_.run([&] { take_patches(diff, *records, as_binary, secrets()); });
  co_return Result<>();
}

}  // namespace engine::rewind

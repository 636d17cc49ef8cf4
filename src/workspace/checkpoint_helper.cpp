#include "workspace/checkpoint_helper.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/ids.hpp"
#include "base/off_loop.hpp"
#include "base/text.hpp"
#include "sandbox/view.hpp"
#include "workspace/work_tree.hpp"

namespace engine::workspace {
namespace {

constexpr auto time_limit = std::chrono::minutes(5);
constexpr std::size_t max_output_bytes = std::size_t{512} << 20U;
constexpr std::size_t max_error_bytes = 500;
/// Tells from their number whether paths are worth a trip to a worker.
constexpr std::size_t usual_path_bytes = 100;

std::vector<std::string> outermost(const std::vector<fs::path>& roots) {
  std::vector<fs::path> sorted = roots;
  std::ranges::sort(sorted);
  std::vector<std::string> kept;
  for (const fs::path& root : sorted) {
    if (kept.empty() || !is_within(root, kept.back())) {
      kept.push_back(root);
    }
  }
  return kept;
}

}  // namespace

Async<Result<Snapshot>> CheckpointHelper::take_snapshot(std::string base, std::stop_token stop) {
  Snapshot snapshot{.name = new_id("manifest")};
  std::vector<std::string> arguments = outermost(sandbox_.roots());
  arguments.insert(arguments.begin(), {"scan", base, snapshot.name});
  const auto output = CO_TRY(co_await run(std::move(arguments), "", stop));
  std::string_view fields = output;
  snapshot.has_base = sandbox::take_field(fields) == "later";
  snapshot.changes = co_await off_loop(fields.size(), [&] { return sandbox::changes_from(fields); });
  co_return snapshot;
}

Async<Result<PresentPaths>> CheckpointHelper::inspect(const FileHistory& history) {
  PresentPaths present;
  std::string input = co_await off_loop([&] {
    std::string fields;
    for (const auto& [path, state] : paths_to_inspect(history)) {
      if (sandbox::lies_within_any(path, sandbox_.roots())) {
        sandbox::put_field(fields, path);
        sandbox::put_state(fields, state);
      } else {
        present[path].state.kind = sandbox::FileKind::unseen;
      }
    }
    return fields;
  });
  if (input.empty()) {
    co_return present;
  }
  const auto output = CO_TRY(co_await run(std::vector<std::string>{"inspect"}, std::move(input), {}));
  co_await off_loop(output.size(), [&] {
    for (std::string_view fields = output; !fields.empty();) {
      PresentPath& path = present[std::string(sandbox::take_field(fields))];
      path.state = sandbox::take_state(fields);
      path.entries = std::stoull(std::string(sandbox::take_field(fields)));
      path.has_wanted_copy = sandbox::take_field(fields) == "copy";
    }
  });
  co_return present;
}

Async<Result<std::vector<std::string>>> CheckpointHelper::without_ignored(std::vector<std::string> paths,
                                                                          WorkspaceChoice chosen) {
  const Workspace allowed = Workspace::of(sandbox_.roots());
  // The task's roots are named, so that the repositories of those that are linked worktrees are mounted.
  Workspace mounted = allowed;
  std::ranges::copy_if(chosen.roots, std::back_inserter(mounted.roots),
                       [&](const fs::path& root) { return allowed.root_of(root) != nullptr; });
  std::set<fs::path> folders(mounted.roots.begin(), mounted.roots.end());
  if (allowed.root_of(chosen.cwd) != nullptr) {
    folders.insert(chosen.cwd);
  }
  for (const fs::path& folder : std::set(folders)) {
    folders.insert(work_tree_of(folder, allowed).value_or(folder));
  }
  std::vector<std::string> arguments{"ignored"};
  arguments.insert(arguments.end(), folders.begin(), folders.end());
  const std::size_t bytes = paths.size() * usual_path_bytes;
  std::string input;
  co_await off_loop(bytes, [&] {
    for (const std::string& path : paths) {
      sandbox::put_field(input, path);
    }
  });
  const auto output = CO_TRY(co_await run(std::move(arguments), std::move(input), {}, std::move(mounted)));
  co_await off_loop(bytes, [&] {
    const std::vector<std::string_view> listed = split(output, '\0');
    const std::set<std::string_view> ignored(listed.begin(), listed.end());
    std::erase_if(paths, [&](const std::string& path) { return ignored.contains(path); });
  });
  co_return paths;
}

Async<Result<RestoreFailures>> CheckpointHelper::restore(const sandbox::FileChanges& steps) {
  std::string input =
      co_await off_loop(steps.size() * usual_path_bytes, [&] { return sandbox::to_fields(steps); });
  const auto output = CO_TRY(co_await run(std::vector<std::string>{"restore"}, std::move(input), {}));
  RestoreFailures failures;
  co_await off_loop(output.size(), [&] {
    for (std::string_view fields = output; !fields.empty();) {
      const std::string_view path = sandbox::take_field(fields);
      failures.emplace(path, sandbox::take_field(fields));
    }
  });
  co_return failures;
}

Async<Result<std::string>> CheckpointHelper::diff(const fs::path& root, bool as_binary,
                                                  std::string change_fields) {
  return run({"diff", root, as_binary ? "binary" : "text"}, std::move(change_fields), {});
}

Async<Result<>> CheckpointHelper::collect(std::string snapshot, std::string change_fields) {
  std::vector<std::string> arguments{"collect", std::move(snapshot)};
  CO_TRY(co_await run(std::move(arguments), std::move(change_fields), {}));
  co_return Result<>();
}

Async<Result<std::string>> CheckpointHelper::run(std::vector<std::string> arguments, std::string input,
                                                 std::stop_token stop, std::optional<Workspace> workspace) {
  CO_TRY(prepare_store());
  const fs::path program = program_folder() / "engine-checkpoint";
  arguments.insert(arguments.begin(), program);
  sandbox::Command command{.launch = {.arguments = std::move(arguments),
                                      .working_folder = store_,
                                      .read_paths = {program},
                                      .write_paths = {store_},
                                      .limits = {.workspace = std::move(workspace)},
                                      .uses_toolchains = false,
                                      .git = sandbox::GitAccess::mounts_only},
                           .input = std::move(input),
                           .timeout = time_limit,
                           .limit = {.head = max_output_bytes, .tail = 0}};
  auto result = CO_TRY(co_await sandbox_.run(std::move(command), stop));
  if (result.ending != sandbox::Ending::exited || result.output.omitted > 0) {
    co_return fail(ErrorCode::unavailable, "reading the files took too long");
  }
  if (result.exit_code != 0) {
    co_return fail(ErrorCode::unavailable, std::string(head_of(trim(result.errors.text()), max_error_bytes)));
  }
  co_return std::move(result.output.head);
}

/// When the Engine is root, the sandbox acts as the owner of the first root.
Result<> CheckpointHelper::prepare_store() const try {
  if (fs::create_directories(store_)) {
    fs::permissions(store_, fs::perms::owner_all);
  }
  struct stat root{};
  struct stat store{};
  if (geteuid() != 0 || stat(sandbox_.roots().front().c_str(), &root) != 0 ||
      stat(store_.c_str(), &store) != 0 || root.st_uid == store.st_uid) {
    return {};
  }
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(store_)) {
    std::ignore = lchown(entry.path().c_str(), root.st_uid, root.st_gid);
  }
  std::ignore = lchown(store_.c_str(), root.st_uid, root.st_gid);
  return {};
} catch (const fs::filesystem_error& failure) {
  return fail(ErrorCode::unavailable,
              fmt::format("cannot make {}: {}", store_.string(), failure.code().message()));
}

}  // namespace engine::workspace

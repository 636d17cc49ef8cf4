#pragma once

#include <map>
#include <stop_token>

#include "sandbox/sandbox.hpp"
#include "workspace/restore_plan.hpp"

namespace engine::workspace {

struct Snapshot {
  std::string name;
  /// False if the base was not found, and so nothing could be compared.
  bool has_base = false;
  /// Since the base, in path order.
  sandbox::FileChanges changes;
};

/// Why each path could not be restored. The reason is empty if someone else has changed it.
using RestoreFailures = std::map<std::string, std::string>;

/// Runs `engine-checkpoint` in the sandbox, on the roots and the store of copies. Only `without_ignored` may
/// run beside another call. Arguments that are references must stay unchanged until the call returns.
class CheckpointHelper {
 public:
  CheckpointHelper(sandbox::Sandbox& sandbox, fs::path store) : sandbox_(sandbox), store_(std::move(store)) {}

  [[nodiscard]] const fs::path& store() const { return store_; }
  /// Makes the store's folder, for the user as whom the sandbox acts.
  [[nodiscard]] Result<> prepare_store() const;

  /// Only the new snapshot and `base` can be the next one's base.
  Async<Result<Snapshot>> take_snapshot(std::string base, std::stop_token stop);
  /// Looks at the paths that a plan to take `history` back must know of.
  Async<Result<PresentPaths>> inspect(const FileHistory& history);
  Async<Result<std::vector<std::string>>> without_ignored(std::vector<std::string> paths,
                                                          WorkspaceChoice chosen);
  /// The changes lie below `root`, and are by path and then oldest first. Returns PatchRecords, as fields.
  Async<Result<std::string>> diff(const fs::path& root, bool as_binary, std::string change_fields);
  /// `steps` are in path order. One that has been taken already is skipped.
  Async<Result<RestoreFailures>> restore(const sandbox::FileChanges& steps);
  /// Erases every copy that neither the snapshot, `change_fields` nor a recorder's log needs.
  Async<Result<>> collect(std::string snapshot, std::string change_fields);

 private:
  Async<Result<std::string>> run(std::vector<std::string> arguments, std::string input, std::stop_token stop,
                                 std::optional<Workspace> workspace = std::nullopt);

  sandbox::Sandbox& sandbox_;
  fs::path store_;
};

}  // namespace engine::workspace

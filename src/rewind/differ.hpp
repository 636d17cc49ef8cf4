#pragma once

#include "catalog/catalog.hpp"
#include "permissions/policy.hpp"
#include "workspace/checkpoints.hpp"

namespace engine::rewind {

/// Why a file has no patch.
BOOST_DEFINE_ENUM_CLASS(Omission, restricted, secret, too_large, no_copy, not_utf8)

struct FileDiff {
  /// The folder at which the patch's paths start.
  fs::path root;
  /// As in workspace::OwnChanges.
  sandbox::FileChanges changes;
  /// Valid UTF-8, with held secrets masked.
  std::string patch;
  std::optional<Omission> omitted;
  /// The patch includes someone else's change.
  bool is_mixed = false;
};

struct TaskDiff {
  /// By path.
  std::map<std::string, FileDiff> files;
  /// The paths that changed while the task's writes could not be recorded.
  std::vector<std::string> unsure;
  /// Why further changes are missing.
  std::set<std::string> gaps;
};

/// Shows the work that a rewind would take back, as patches. It may run beside the task's turn, and may throw
/// StorageError.
class Differ {
 public:
  Differ(journal::Journal& journal, workspace::Checkpoints& checkpoints, permissions::Policy& policy,
         const catalog::Catalog& catalog, WorkerPool& workers)
      : journal_(journal), checkpoints_(checkpoints), policy_(policy), catalog_(catalog), workers_(workers) {}

  /// With `message_id`, only the work of that message's turn.
  Async<Result<TaskDiff>> diff(std::string task_id, std::optional<std::string> message_id);
  [[nodiscard]] const security::Secrets& secrets() const { return journal_.redactor.secrets(); }

 private:
  [[nodiscard]] Result<permissions::Requester> requester_of(const journal::Task& task) const;
  Async<Result<>> add_patches(TaskDiff& diff, fs::path root, bool as_binary);

  journal::Journal& journal_;
  workspace::Checkpoints& checkpoints_;
  permissions::Policy& policy_;
  const catalog::Catalog& catalog_;
  WorkerPool& workers_;
};

}  // namespace engine::rewind

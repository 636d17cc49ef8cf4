#pragma once

#include <map>
#include <memory>
#include <string>

#include "base/task_group.hpp"
#include "sandbox/scratch_guard.hpp"

namespace engine::sandbox {

/// The /tmp and home of each task, kept on disk under a digest of its id. They go when they are dropped, and
/// after a week without use. Nothing here wakes an idle Engine.
class TaskFolders : public std::enable_shared_from_this<TaskFolders> {
 public:
  /// Held while a process uses the folders.
  struct Lease {
    PrivateFolders on_host;
    /// Null for a server.
    std::shared_ptr<ScratchGuard> guard;
    std::shared_ptr<void> entry;
  };
  /// A server's folders are not measured, because it never ends and an idle Engine must not poll.
  enum class Use { command, server };

  TaskFolders(Executor executor, std::shared_ptr<Launcher> launcher)
      : background_(std::move(executor)), launcher_(std::move(launcher)) {}

  Async<Result<std::shared_ptr<Lease>>> acquire(std::string task_id, Use use);
  void drop(std::string_view task_id);
  /// Removes what was discarded before the Engine was killed. If the disk is nearly full, it also takes back
  /// what commands were adding then.
  Async<> recover();
  [[nodiscard]] fs::path temporary_folder_of(std::string_view task_id) const;

 private:
  [[nodiscard]] fs::path folder_of(std::string_view task_id) const;
  static Async<> watch(std::shared_ptr<TaskFolders> self);
  Async<> check_sizes(bool is_due);
  void discard_stale();
  void discard(const std::vector<fs::path>& folders);

  TaskGroup background_;
  std::shared_ptr<Launcher> launcher_;
  std::map<fs::path, std::weak_ptr<ScratchGuard>> guards_;
  std::map<fs::path, std::weak_ptr<Lease>> servers_;
  bool is_watching_ = false;
  std::optional<std::chrono::steady_clock::time_point> last_sweep_;
};

}  // namespace engine::sandbox

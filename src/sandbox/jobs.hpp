#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/enum_names.hpp"
#include "sandbox/collect.hpp"

namespace engine::sandbox {

/// `failed` means that the sandbox did, and `exited` goes with any exit code.
BOOST_DEFINE_ENUM_CLASS(JobStatus, running, exited, timed_out, stopped, failed)

/// A command that goes on after the call that started it.
struct Job {
  std::string id;
  std::string task_id;
  /// The last turn that started it or looked at it.
  std::string turn_id;
  std::string title;
  std::shared_ptr<Proxy> proxy;
  std::stop_source stop;
  CommandProgress progress;
  /// Set once it and all that it started have ended. `progress.changed` is notified then too.
  std::optional<Result<CommandResult>> outcome;
  bool was_end_read = false;

  [[nodiscard]] bool is_starting() const { return !progress.has_started && !outcome; }
  [[nodiscard]] JobStatus status() const;
  /// The status in words, with the exit code if there is one.
  [[nodiscard]] std::string state() const;
  /// Returns its status, with the output since the last call.
  Result<CommandResult> take_new_output();
  /// Returns once it has ended.
  Async<> end();
};

/// The jobs of all tasks: those that run, and the latest of those that have ended.
class Jobs {
 public:
  /// Fails with `conflict` if the task runs too many.
  Result<std::shared_ptr<Job>> add(std::string task_id, std::string title);
  void remove(const Job& job);
  /// The next job with this title gets this id. A replay needs it, since recorded calls name their jobs.
  void reserve_id(std::string title, std::string id) {
    reserved_ids_.emplace(std::move(title), std::move(id));
  }

  /// Oldest first.
  [[nodiscard]] std::vector<std::shared_ptr<Job>> of_task(std::string_view task_id) const;
  [[nodiscard]] const std::vector<std::shared_ptr<Job>>& all() const { return jobs_; }
  [[nodiscard]] bool any_running() const;
  /// Whether a job runs that this turn has started or looked at.
  [[nodiscard]] bool is_awaited_by(std::string_view turn_id) const;
  /// The network of the task's running jobs, or null. It waits for those that began to start before `asker`.
  Async<std::shared_ptr<const FileDescriptor>> network_of(std::string_view task_id,
                                                          const CommandProgress& asker,
                                                          std::stop_token stop) const;

 private:
  std::vector<std::shared_ptr<Job>> jobs_;
  std::multimap<std::string, std::string> reserved_ids_;
};

}  // namespace engine::sandbox

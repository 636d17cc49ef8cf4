#pragma once

// sandbox/ exists to run untrusted programs so that they reach only the files and hosts they were granted,
// and never outlive the Engine. This side plans and watches; helper/ is the program that confines them.

#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "base/async.hpp"
#include "base/task_group.hpp"
#include "sandbox/command.hpp"
#include "sandbox/sandbox_settings.hpp"

namespace engine {
class Announcer;
}

namespace engine::sandbox {

struct Job;
class Jobs;
class Launcher;
struct CommandProgress;
class SandboxedProcess;
class TaskFolders;

struct SandboxStatus {
  /// `degraded`: commands run, without one of the layers. `unavailable`: none runs.
  enum class State { unchecked, ok, degraded, unavailable };
  BOOST_DESCRIBE_NESTED_ENUM(State, unchecked, ok, degraded, unavailable)

  State state = State::unchecked;
  /// The layers in force, or the cause and the remedy.
  std::string detail;
};

/// Runs programs in isolation. Nothing that it starts outlives the Engine. A sandbox that cannot be set up is
/// an `unavailable` error with the cause and the remedy, never a weaker sandbox.
class Sandbox {
 public:
  /// Starts no process and writes nothing. `announcer`, if there is one, is told of jobs.
  Sandbox(const Executor& executor, SandboxSettings settings, Announcer* announcer = nullptr);
  ~Sandbox();

  /// Tries the sandbox, sets the status and logs it. Spawn it once the Engine listens; commands do not wait
  /// for it.
  Async<> probe();
  [[nodiscard]] const SandboxStatus& status() const { return status_; }

  /// Frees the space that commands were filling when the Engine was killed. Call it at start-up.
  Async<> recover();
  /// Whether a command runs, or the space that it filled is being freed.
  [[nodiscard]] bool is_busy() const { return activity_.use_count() > 1; }

  /// With symlinks resolved.
  [[nodiscard]] const std::vector<fs::path>& roots() const;
  /// What `~` stands for in a command. With SANDBOX_MODE=landlock it is a stand-in, since each task has its
  /// own.
  static fs::path home();

  /// Returns when the command and everything that it started have ended, with the output so far if it was cut
  /// short.
  Async<Result<CommandResult>> run(Command command, std::stop_token stop);

  /// For a long-lived process (sandboxed_process.hpp). Its task's folders are kept, and not measured, while
  /// it runs.
  Async<Result<std::unique_ptr<SandboxedProcess>>> start(Launch launch, std::stop_token stop);

  /// Returns once the command runs, and leaves it running (jobs.hpp). `stop` concerns only the start.
  Async<Result<std::shared_ptr<Job>>> start_job(Command command, std::string title, std::stop_token stop);
  [[nodiscard]] const Jobs& jobs() const { return *jobs_; }
  /// Returns when the task's jobs, and all that they started, are gone.
  Async<> stop_jobs(std::string task_id);
  /// Saves what jobs have printed and nobody has read, each in its task's /tmp. Call it before exiting.
  void save_unread_output();
  /// Where commands find what an earlier process saved for this job, if it saved anything.
  [[nodiscard]] std::optional<fs::path> unread_output_of(std::string_view task_id,
                                                         std::string_view job_id) const;

  /// Ends the sandboxes that were started ahead for a turn. Call it when the turn ends.
  void drop_spares(std::string_view turn_id);
  /// Ends and forgets the task's jobs, and removes its /tmp and home, in the background. Its next command
  /// gets new ones.
  void drop_task(std::string_view task_id);
  /// Where the task's /tmp is on the host, if it has one.
  [[nodiscard]] fs::path temporary_folder_of(std::string_view task_id) const;
  /// Where the task's commands find it. For no task, a folder that holds it whatever the task.
  [[nodiscard]] fs::path temporary_folder_seen_by(std::string_view task_id) const;

 private:
  [[nodiscard]] SandboxStatus working_status() const;
  Async<Result<CommandResult>> execute(Command command, CommandProgress& progress, std::stop_token stop);
  Async<> run_job(Command command, std::shared_ptr<Job> job);

  std::shared_ptr<Launcher> launcher_;
  std::shared_ptr<TaskFolders> task_folders_;
  std::unique_ptr<Jobs> jobs_;
  TaskGroup running_jobs_;
  Announcer* announcer_;
  SandboxStatus status_;
  /// Each command holds a copy.
  std::shared_ptr<void> activity_ = std::make_shared<bool>();
};

}  // namespace engine::sandbox

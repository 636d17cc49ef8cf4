#include "sandbox/sandbox.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/log.hpp"
#include "sandbox/collect.hpp"
#include "sandbox/command_report.hpp"
#include "sandbox/jobs.hpp"
#include "sandbox/launcher.hpp"
#include "sandbox/network/proxy.hpp"
#include "sandbox/task_folders.hpp"
#include "types/announcer.hpp"

namespace engine::sandbox {
namespace {

using Lease = std::shared_ptr<TaskFolders::Lease>;

/// Null if the launch has no folders of its own.
Async<Result<Lease>> lease_for(TaskFolders& folders, const Launch& launch, TaskFolders::Use use) {
  if (launch.task_id.empty() || launch.unconfined) {
    co_return nullptr;
  }
  co_return co_await folders.acquire(launch.task_id, use);
}

std::optional<PrivateFolders> folders_of(const Lease& lease) {
  return lease ? std::optional(lease->on_host) : std::nullopt;
}

std::optional<SavePlace> save_place(const Launcher& launcher, const std::optional<PrivateFolders>& folders) {
  if (!folders) {
    return std::nullopt;
  }
  return SavePlace{.on_host = folders->temporary, .inside = launcher.as_seen_inside(*folders).temporary};
}

std::string unread_output_name(std::string_view job_id) {
  return saved_output_name(job_id.substr(job_id.find('-') + 1));
}

}  // namespace

Sandbox::Sandbox(const Executor& executor, SandboxSettings settings, Announcer* announcer)
    : launcher_(std::make_shared<Launcher>(executor, std::move(settings))),
      task_folders_(std::make_shared<TaskFolders>(executor, launcher_)),
      jobs_(std::make_unique<Jobs>()),
      running_jobs_(executor),
      announcer_(announcer) {}

Sandbox::~Sandbox() = default;

const std::vector<fs::path>& Sandbox::roots() const {
  return launcher_->roots();
}

fs::path Sandbox::home() {
  return folders_in_bubblewrap().home;
}

Async<> Sandbox::probe() {
  Result<CommandResult> result;
  // A command that has run has shown the same.
  if (status_.state == SandboxStatus::State::unchecked) {
    Command command{.launch = {.arguments = {"true"}}};
    result = co_await run(std::move(command), {});
  }
  if (!result) {
    status_ = {SandboxStatus::State::unavailable, result.error().message};
    log::error("sandbox", "no tool can run a command or touch a file: " + status_.detail);
  } else if (status_.state == SandboxStatus::State::degraded) {
    log::warning("sandbox", "the sandbox has " + status_.detail);
  } else {
    log::debug("sandbox", "the sandbox has " + status_.detail);
  }
}

SandboxStatus Sandbox::working_status() const {
  const int abi = launcher_->landlock_abi();
  if (launcher_->settings().mode == SandboxMode::landlock) {
    return {
        SandboxStatus::State::degraded,
        fmt::format("seccomp and Landlock (ABI {}), without bubblewrap, because SANDBOX_MODE=landlock", abi)};
  }
  if (abi == 0) {
    return {SandboxStatus::State::degraded,
            "bubblewrap and seccomp, without Landlock; for that, use Linux 5.13 or later with `landlock` "
            "among its security modules"};
  }
  return {SandboxStatus::State::ok, fmt::format("bubblewrap, seccomp and Landlock (ABI {})", abi)};
}

Async<Result<CommandResult>> Sandbox::run(Command command, std::stop_token stop) {
  CommandProgress progress;
  co_return co_await execute(std::move(command), progress, std::move(stop));
}

Async<Result<CommandResult>> Sandbox::execute(Command command, CommandProgress& progress,
                                              std::stop_token stop) {
  const auto activity = activity_;
  const auto lease = CO_TRY(co_await lease_for(*task_folders_, command.launch, TaskFolders::Use::command));
  const std::stop_token overfull = lease ? lease->guard->overfull() : std::stop_token();
  StopScope scope(co_await boost::asio::this_coro::executor, stop);
  const std::stop_callback on_overfull(overfull, [&scope] { scope.request_stop(); });

  if (command.proxy && launcher_->settings().mode == SandboxMode::full) {
    CO_TRY(command.proxy->equip(command.launch));
    command.launch.shared_network =
        co_await jobs_->network_of(command.launch.task_id, progress, scope.token());
  }
  Result<CommandResult> result = CommandResult{.ending = Ending::cancelled};
  if (!scope.token().stop_requested()) {
    const auto folders = folders_of(lease);
    auto input = command.is_interactive ? std::nullopt : std::optional(std::move(command.input));
    const auto process = co_await launcher_->start(command.launch, folders, std::move(input), scope.token());
    if (process) {
      status_ = command.launch.unconfined ? status_ : working_status();
      result = co_await collect(**process, command, progress, save_place(*launcher_, folders), scope.token());
    } else if (!scope.token().stop_requested()) {
      result = std::unexpected(process.error());
    }
  }
  if (lease) {
    lease->entry.reset();
    co_await lease->guard->settle();
  }
  if (result && overfull.stop_requested()) {
    result->ending = Ending::scratch_full;
    result->scratch_problem = lease->guard->explanation();
  }
  co_return result;
}

Async<> Sandbox::recover() {
  return task_folders_->recover();
}

Async<Result<std::unique_ptr<SandboxedProcess>>> Sandbox::start(Launch launch, std::stop_token stop) {
  const auto lease = CO_TRY(co_await lease_for(*task_folders_, launch, TaskFolders::Use::server));
  auto process =
      co_await launcher_->start(std::move(launch), folders_of(lease), std::nullopt, std::move(stop));
  if (process) {
    (*process)->keep(lease);
  }
  co_return process;
}

Async<Result<std::shared_ptr<Job>>> Sandbox::start_job(Command command, std::string title,
                                                       std::stop_token stop) {
  const auto job = CO_TRY(jobs_->add(command.launch.task_id, std::move(title)));
  job->proxy = command.proxy;
  running_jobs_.spawn(run_job(std::move(command), job));
  const std::stop_callback on_stop(stop, [&job] { job->stop.request_stop(); });
  while (job->is_starting()) {
    co_await job->progress.changed.wait();
  }
  if (job->outcome && !*job->outcome) {
    jobs_->remove(*job);
    co_return std::unexpected(job->outcome->error());
  }
  co_return job;
}

Async<> Sandbox::run_job(Command command, std::shared_ptr<Job> job) {
  if (announcer_ != nullptr) {
    announcer_->job_started(job->task_id, job->id);
  }
  try {
    job->outcome = co_await execute(std::move(command), job->progress, job->stop.get_token());
  } catch (const std::exception& fault) {
    job->outcome.emplace(fail(ErrorCode::internal, fault.what()));
  }
  if (announcer_ != nullptr) {
    EndedJob ended{.task_id = job->task_id, .job_id = job->id, .status = name_of(job->status())};
    if (job->status() == JobStatus::exited) {
      ended.exit_code = job->outcome.value()->exit_code;
    }
    announcer_->job_ended(ended);
  }
  job->progress.changed.notify_all();
}

Async<> Sandbox::stop_jobs(std::string task_id) {
  const auto jobs = jobs_->of_task(task_id);
  for (const auto& job : jobs) {
    job->stop.request_stop();
  }
  for (const auto& job : jobs) {
    co_await job->end();
  }
}

void Sandbox::save_unread_output() {
  for (const auto& job : jobs_->all()) {
    if (job->was_end_read) {
      continue;
    }
    std::string text = to_tool_output(job->take_new_output()).text;
    if (job->status() != JobStatus::exited) {
      append_line(text, fmt::format("[{}]", job->outcome ? job->state() : "ended with the Engine"));
    }
    const FileDescriptor file =
        create_saved_output(temporary_folder_of(job->task_id) / unread_output_name(job->id));
    if (write(file.get(), text.data(), text.size()) != std::ssize(text)) {
      log::warning("sandbox", "a job's unread output could not be saved", {.task_id = job->task_id});
    }
  }
}

std::optional<fs::path> Sandbox::unread_output_of(std::string_view task_id, std::string_view job_id) const {
  const std::string name = unread_output_name(job_id);
  std::error_code ignored;
  if (!is_saved_output_name(name) ||
      !fs::is_regular_file(fs::symlink_status(temporary_folder_of(task_id) / name, ignored))) {
    return std::nullopt;
  }
  return temporary_folder_seen_by(task_id) / name;
}

fs::path Sandbox::temporary_folder_of(std::string_view task_id) const {
  return task_folders_->temporary_folder_of(task_id);
}

fs::path Sandbox::temporary_folder_seen_by(std::string_view task_id) const {
  const fs::path on_host =
      task_id.empty() ? launcher_->settings().scratch_folder : temporary_folder_of(task_id);
  return launcher_->as_seen_inside({.temporary = on_host}).temporary;
}

void Sandbox::drop_spares(std::string_view turn_id) {
  launcher_->drop_spares(turn_id);
}

void Sandbox::drop_task(std::string_view task_id) {
  for (const auto& job : jobs_->of_task(task_id)) {
    job->stop.request_stop();
    jobs_->remove(*job);
  }
  task_folders_->drop(task_id);
}

}  // namespace engine::sandbox

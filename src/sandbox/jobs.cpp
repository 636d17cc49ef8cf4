#include "sandbox/jobs.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/bytes.hpp"

namespace engine::sandbox {
namespace {

constexpr std::ptrdiff_t max_running_in_task = 8;
constexpr std::ptrdiff_t max_ended = 100;

bool has_ended(const std::shared_ptr<Job>& job) {
  return job->outcome.has_value();
}

}  // namespace

JobStatus Job::status() const {
  if (!outcome) {
    return JobStatus::running;
  }
  if (!*outcome) {
    return JobStatus::failed;
  }
  switch ((*outcome)->ending) {
    case Ending::exited:
      return JobStatus::exited;
    case Ending::timed_out:
      return JobStatus::timed_out;
    default:
      return JobStatus::stopped;
  }
}

std::string Job::state() const {
  switch (status()) {
    case JobStatus::exited:
      return fmt::format("exit code {}", outcome.value()->exit_code);
    case JobStatus::timed_out:
      return "timed out";
    default:
      return std::string(name_of(status()));
  }
}

Result<CommandResult> Job::take_new_output() {
  if (!outcome) {
    return CommandResult{
        .ending = Ending::running, .output = progress.output.take(), .errors = progress.errors.take()};
  }
  was_end_read = true;
  Result<CommandResult> news = *outcome;
  if (news) {
    outcome = CommandResult{
        .ending = news->ending, .exit_code = news->exit_code, .scratch_problem = news->scratch_problem};
  }
  return news;
}

Async<> Job::end() {
  stop.request_stop();
  while (!outcome) {
    co_await progress.changed.wait();
  }
}

Result<std::shared_ptr<Job>> Jobs::add(std::string task_id, std::string title) {
  if (std::ranges::count_if(of_task(task_id), std::not_fn(has_ended)) >= max_running_in_task) {
    return fail(ErrorCode::conflict,
                fmt::format("this task already runs {} jobs; stop one first", max_running_in_task));
  }
  if (std::ranges::count_if(jobs_, has_ended) >= max_ended) {
    jobs_.erase(std::ranges::find_if(jobs_, has_ended));
  }
  auto job = jobs_.emplace_back(std::make_shared<Job>());
  // The id is random, because a counter would reuse ids after a restart.
  job->id = "job-" + to_hex(random_bytes(4));
  if (const auto reserved = reserved_ids_.lower_bound(title);
      reserved != reserved_ids_.end() && reserved->first == title) {
    job->id = reserved_ids_.extract(reserved).mapped();
  }
  job->task_id = std::move(task_id);
  job->title = std::move(title);
  return job;
}

void Jobs::remove(const Job& job) {
  std::erase_if(jobs_, [&](const auto& listed) { return listed.get() == &job; });
}

std::vector<std::shared_ptr<Job>> Jobs::of_task(std::string_view task_id) const {
  std::vector<std::shared_ptr<Job>> found;
  std::ranges::copy_if(jobs_, std::back_inserter(found),
                       [&](const auto& job) { return job->task_id == task_id; });
  return found;
}

bool Jobs::is_awaited_by(std::string_view turn_id) const {
  return std::ranges::any_of(jobs_,
                             [&](const auto& job) { return !job->outcome && job->turn_id == turn_id; });
}

bool Jobs::any_running() const {
  return !std::ranges::all_of(jobs_, has_ended);
}

Async<std::shared_ptr<const FileDescriptor>> Jobs::network_of(std::string_view task_id,
                                                              const CommandProgress& asker,
                                                              std::stop_token stop) const {
  const auto jobs = of_task(task_id);
  for (const auto& job : jobs) {
    if (&job->progress == &asker) {
      break;
    }
    while (job->is_starting() && !stop.stop_requested()) {
      co_await job->progress.changed.wait(stop);
    }
    if (job->progress.network) {
      co_return job->progress.network;
    }
  }
  co_return nullptr;
}

}  // namespace engine::sandbox

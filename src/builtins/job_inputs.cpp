#include "builtins/job_inputs.hpp"

#include <boost/asio/this_coro.hpp>
#include <fmt/format.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "permissions/shell/command_policy.hpp"
#include "sandbox/network/proxy.hpp"

namespace engine::builtins {
namespace {

constexpr std::chrono::seconds write_limit(10);

std::string as_lines(std::string_view text) {
  return fmt::format("{}{}", text, text.ends_with('\n') ? "" : "\n");
}

/// Whether `now` takes anything away that `then` did not.
bool is_stricter(const sandbox::PathLimits& now, const sandbox::PathLimits& then) {
  const auto adds_to = [](const auto& later, const auto& earlier) {
    return std::ranges::any_of(later,
                               [&](const auto& item) { return std::ranges::count(earlier, item) == 0; });
  };
  return adds_to(now.closed, then.closed) || adds_to(now.read_only, then.read_only) ||
         adds_to(now.unwritable, then.unwritable) || (now.roots_are_read_only && !then.roots_are_read_only);
}

}  // namespace

ToolOutput no_interactive_job() {
  return tool_failure(Reason::not_found, "this task runs no such job that was started with `interactive`");
}

void JobInputs::add(const std::shared_ptr<sandbox::Job>& job, sandbox::PathLimits limits) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(entries_, [](const auto& entry) { return entry.second.job.expired(); });
  entries_[job->id] = {.job = job, .command = job->title, .limits = std::move(limits)};
}

std::optional<std::string> JobInputs::as_command(std::string_view job_id, std::string_view text) const {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(job_id);
  if (found == entries_.end()) {
    return std::nullopt;
  }
  const std::string input = found->second.sent + as_lines(text);
  // The input cannot hold its own digest, so it cannot end the here-document early.
  const std::string delimiter = "INPUT_" + to_hex(sha256(input).substr(0, 8));
  return fmt::format("{{ {}\n}} <<'{}'\n{}{}", found->second.command, delimiter, input, delimiter);
}

Async<ToolOutput> JobInputs::write(std::string job_id, std::string text, tools::CallContext context) {
  const auto found = entries_.find(job_id);
  const std::shared_ptr<sandbox::Job> job = found != entries_.end() ? found->second.job.lock() : nullptr;
  if (job == nullptr || job->task_id != context.task_id || job->outcome) {
    co_return no_interactive_job();
  }
  Entry& entry = found->second;
  if (context.limits.workspace != entry.limits.workspace || is_stricter(context.limits, entry.limits)) {
    co_return tool_failure(Reason::permission_denied,
                           "the task's folders or the files that it may use have changed since this job "
                           "started; start a new job");
  }
  if (entry.is_writing || as_command(job_id, text) != context.review->targets.command->line) {
    co_return tool_failure(Reason::invalid_input,
                           "other input reached the job first, so this was not sent; send it again");
  }
  const std::string lines = as_lines(text);
  {
    const std::scoped_lock lock(mutex_);
    entry.sent += lines;
  }
  job->turn_id = context.turn_id;
  // What this input does is the work of this turn, whose rules may be stricter.
  job->proxy->gate().set_rules(context.hosts);
  StopScope writing(co_await boost::asio::this_coro::executor, context.stop);
  writing.stop_after(write_limit);
  entry.is_writing = true;
  const bool is_written = co_await job->progress.input.write(lines, writing.token());
  entry.is_writing = false;
  if (!is_written) {
    // Later input would join onto half a line, and make a command that was never judged.
    job->progress.input.close();
    co_return tool_failure(Reason::unavailable, "the job did not read all of it, and its input is closed");
  }
  co_return ToolOutput{.text = "Sent. Read the job's output with the job tool."};
}

}  // namespace engine::builtins

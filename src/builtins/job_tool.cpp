#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "builtins/ask_for_host.hpp"
#include "builtins/builtin_tools.hpp"
#include "sandbox/command_report.hpp"
#include "sandbox/jobs.hpp"
#include "sandbox/network/proxy.hpp"

namespace engine::builtins {
namespace {

constexpr const char* job_description =
    "Follow this task's jobs, which bash starts with `background`. `output` gives what a job has printed "
    "since you last looked, and says whether it still runs. `stop` ends it and gives the rest. `list` "
    "shows them all. `close_input` ends an interactive job's standard input. A job that needs permission for "
    "a host gets it only during `output`, so wait there "
    "for one that downloads.";

constexpr std::string_view job_schema = R"({
  "type": "object",
  "properties": {
    "action": {"type": "string", "enum": ["output", "stop", "list", "close_input"]},
    "id": {"type": "string", "description": "The job, for all but list."},
    "wait_seconds": {"type": "number", "minimum": 0, "maximum": 3600,
                     "description": "For output: how long to wait for the job to end. The default is 0, or 30 with `until`."},
    "until": {"type": "string", "minLength": 1,
              "description": "For output: stop waiting once the new output holds this text, such as a server's ready line."}
  },
  "required": ["action"]
})";

constexpr double seconds_to_wait_for_text = 30;
constexpr std::size_t max_title = 200;

ToolOutput list_of(const std::vector<std::shared_ptr<sandbox::Job>>& jobs) {
  ToolOutput output{.text = jobs.empty() ? "This task has no jobs." : ""};
  for (const auto& job : jobs) {
    const std::string_view first_line = split(job->title, '\n').front();
    sandbox::append_line(output.text,
                         fmt::format("{} [{}] {}", job->id, job->state(), head_of(first_line, max_title)));
  }
  return output;
}

ToolOutput new_output_of(sandbox::Job& job) {
  const auto news = job.take_new_output();
  ToolOutput output = sandbox::to_tool_output(news);
  if (news && news->ending != sandbox::Ending::exited) {
    sandbox::append_line(output.text, fmt::format("[{}]", job.state()));
  }
  // A job that was stopped has not failed.
  if (news && news->ending == sandbox::Ending::cancelled) {
    output.error.reset();
  }
  job.proxy->gate().move_notes_to(output.text);
  return output;
}

/// Shows a job's output to a call's watcher for as long as this exists, unless another call is watching.
class Watch {
 public:
  Watch(sandbox::CommandProgress& progress, const sandbox::Display* display) {
    if (display != nullptr && progress.watcher == nullptr) {
      progress_ = &progress;
      progress.watcher = display->watcher;
      progress.report_news();
    }
  }
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch() {
    if (progress_ != nullptr) {
      progress_->watcher = nullptr;
    }
  }

 private:
  sandbox::CommandProgress* progress_ = nullptr;
};

Async<> wait_for(sandbox::Job& job, std::string until, Duration limit, std::stop_token stop) {
  const auto has_printed = [&] {
    return !until.empty() && (job.progress.output.contains(until) || job.progress.errors.contains(until));
  };
  StopScope waiting(co_await boost::asio::this_coro::executor, stop);
  waiting.stop_after(limit);
  while (!job.outcome && !has_printed() && !waiting.token().stop_requested()) {
    co_await job.progress.changed.wait(waiting.token());
  }
  // The time limit must not withdraw a permission request that the user is still reading.
  co_await job.proxy->gate().wait_for_decisions(stop);
}

class JobTool : public tools::Tool {
 public:
  explicit JobTool(sandbox::Sandbox& sandbox)
      : tools::Tool({"job", job_description, parse_stored_json(job_schema).as_object()},
                    {.summary = "job(action, id?): get a background command's `output`, or `stop` it"}),
        sandbox_(sandbox) {}

  [[nodiscard]] bool is_needed_by(const std::string& task_id) const override {
    return !sandbox_.jobs().of_task(task_id).empty();
  }

  [[nodiscard]] tools::CallReview review(const json::object& input,
                                         const Workspace& /*workspace*/) const override {
    return {.replayable = string_at(input, "action") == "list"};
  }

  Async<ToolOutput> run(json::object input, tools::CallContext context) override {
    const std::string_view action = string_at(input, "action");
    const auto jobs = sandbox_.jobs().of_task(context.task_id);
    if (action == "list") {
      co_return list_of(jobs);
    }
    const std::string_view id = string_at(input, "id");
    if (id.empty()) {
      co_return tool_failure(Reason::invalid_input, fmt::format("{} needs the job's `id`", action));
    }
    const auto found = std::ranges::find(jobs, id, &sandbox::Job::id);
    if (found == jobs.end()) {
      co_return news_of_earlier_job(context.task_id, id);
    }
    sandbox::Job& job = **found;
    job.turn_id = context.turn_id;
    if (action == "stop") {
      co_await job.end();
    } else {
      if (action == "close_input") {
        job.progress.input.close();
      }
      const Watch watch(job.progress, context.display);
      const std::string until(string_at(input, "until"));
      const std::chrono::duration<double> seconds(
          number_at(input, "wait_seconds").value_or(until.empty() ? 0 : seconds_to_wait_for_text));
      co_await job.proxy->gate().ask_during(
          wait_for(job, until, std::chrono::ceil<Duration>(seconds), context.stop),
          std::bind_front(ask_for_host, context.authoriser), context.stop);
    }
    co_return new_output_of(job);
  }

 private:
  [[nodiscard]] ToolOutput news_of_earlier_job(std::string_view task_id, std::string_view id) const {
    if (const auto saved = sandbox_.unread_output_of(task_id, id)) {
      return {.text = fmt::format("The job has ended, and the Engine has restarted since. The rest of its "
                                  "output, and how it ended, are in {}.",
                                  saved->string())};
    }
    return tool_failure(Reason::not_found,
                        "this task has no such job; jobs end, and are forgotten, when the Engine restarts");
  }

  sandbox::Sandbox& sandbox_;
};

}  // namespace

std::shared_ptr<tools::Tool> make_job_tool(sandbox::Sandbox& sandbox) {
  return std::make_shared<JobTool>(sandbox);
}

}  // namespace engine::builtins

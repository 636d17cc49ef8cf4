#include <fmt/format.h>

#include "base/erased_text.hpp"
#include "builtins/ask_for_host.hpp"
#include "builtins/builtin_tools.hpp"
#include "builtins/command_reach.hpp"
#include "builtins/job_inputs.hpp"
#include "builtins/path_tool.hpp"
#include "builtins/printed_files.hpp"
#include "permissions/shell/command_policy.hpp"
#include "sandbox/command_report.hpp"
#include "sandbox/jobs.hpp"
#include "sandbox/network/proxy.hpp"
#include "security/secrets.hpp"

namespace engine::builtins {
namespace {

constexpr const char* bash_description =
    "Run a bash command in a sandbox and get its standard output, standard error and exit code. Each call "
    "is a new shell that starts in the workspace, with no terminal and no standard input; variables and "
    "`cd` do not carry over, and all processes end with the call unless `background` is set. Long output "
    "keeps its start and end. To read, change or search files, prefer the tools for that.";

constexpr std::string_view bash_schema = R"({
  "type": "object",
  "properties": {
    "command": {"type": "string", "minLength": 1},
    "timeout_seconds": {"type": "number", "minimum": 0.1, "maximum": 3600,
                        "description": "When to end it and return the output so far. The default is 120, or 3600 in the background."},
    "background": {"type": "boolean",
                   "description": "Start it as a job and return at once. Leave out `&`: the job ends when its shell does. Later commands reach its ports on localhost."},
    "interactive": {"type": "boolean", "description": "Start it as a job whose standard input stays open."},
    "to_job": {"type": "string", "minLength": 1,
               "description": "An interactive job's id. `command` is not run, but written to that job's input as whole lines."},
    "change_git_setup": {"type": "boolean",
                         "description": "Ask the user to let it change git hooks, and settings that run programs. Remotes and upstreams do not need this."}
  },
  "required": ["command"]
})";

/// What Linux allows for one argument.
constexpr std::size_t max_command_bytes = (128U << 10U) - 1;
constexpr std::chrono::hours job_time_limit(1);

bool is_interactive(const json::object& input) {
  return flag_at(input, "interactive");
}

bool is_background(const json::object& input) {
  return flag_at(input, "background") || is_interactive(input);
}

bool changes_git_setup(const json::object& input) {
  return flag_at(input, "change_git_setup");
}

std::optional<ToolOutput> refusal_to_write(std::string_view command) {
  if (security::contains_mask(command)) {
    return mask_refusal();
  }
  if (command.contains(erased_text)) {
    return tool_failure(Reason::permission_denied, erased_text_refusal);
  }
  return std::nullopt;
}

class BashTool : public tools::Tool {
 public:
  BashTool(sandbox::Sandbox& sandbox, sandbox::Gateway& gateway, std::shared_ptr<JobInputs> job_inputs,
           std::string_view note)
      : tools::Tool(
            {"bash", fmt::format("{}{}", bash_description, note), parse_stored_json(bash_schema).as_object()},
            {.review_kind = tools::ReviewKind::slow}),
        sandbox_(sandbox),
        gateway_(gateway),
        job_inputs_(std::move(job_inputs)) {}

  [[nodiscard]] tools::CallReview review(const json::object& input,
                                         const Workspace& workspace) const override {
    auto judged = command_to_judge(input);
    if (!judged) {
      return {.refusal = std::move(judged.error())};
    }
    const std::string& command = *judged;
    permissions::CommandVerdict verdict = permissions::check_command(
        command,
        {.working_directory = workspace.cwd, .roots = workspace.roots, .home = sandbox::Sandbox::home()});
    tools::CallReview review{
        .footprint = {.printed = verdict.printed, .runs_program = true, .writes_more = !verdict.read_only},
        .refusal = verdict.may_destroy ? refusal_to_write(command) : std::nullopt};
    for (const fs::path& path : verdict.writes) {
      review.footprint.writes.push_back(resolve_links(path).value_or(path));
    }
    if (verdict.risk) {
      review.footprint.reads = std::move(verdict.restricted_printed);
    }
    if (verdict.risk || changes_git_setup(input)) {
      review.action = permissions::action::RunCommand{command, verdict.risk, verdict.may_destroy,
                                                      changes_git_setup(input)};
    }
    review.targets.changes_things = verdict.may_destroy || changes_git_setup(input);
    review.targets.command = std::make_shared<permissions::CommandVerdict>(std::move(verdict));
    return review;
  }

  Async<ToolOutput> run(json::object input, tools::CallContext context) override {
    const std::string text(string_at(input, "command"));
    if (const std::string job_id(string_at(input, "to_job")); !job_id.empty()) {
      co_return co_await job_inputs_->write(job_id, text, context);
    }
    const tools::Footprint& footprint = context.review->footprint;
    sandbox::Command command{.launch = {.arguments = {"/bin/bash", "-c", "--", text, "bash"},
                                        .task_id = context.task_id,
                                        .limits = context.limits,
                                        .git = changes_git_setup(input) ? sandbox::GitAccess::approved
                                                                        : sandbox::GitAccess::guarded,
                                        .writes = context.writes},
                             .proxy = std::make_shared<sandbox::Proxy>(gateway_, context.hosts)};
    command.is_interactive = is_interactive(input);
    if (context.display != nullptr) {
      command.display = *context.display;
    }
    // The settings of toolchains and the certificates are mounts, which take time.
    command.launch.uses_toolchains = !only_reads_roots(*context.review->targets.command, context.workspace);
    if (command.launch.uses_toolchains) {
      command.launch.read_paths = {"/etc/ssl/certs"};
    }
    const PrintedFiles printed(footprint.printed, context.workspace, context.seen_files);
    printed.record_first_versions();
    if (const auto seconds = number_at(input, "timeout_seconds")) {
      command.timeout = std::chrono::ceil<Duration>(std::chrono::duration<double>(*seconds));
    } else if (is_background(input)) {
      command.timeout = job_time_limit;
    }
    if (is_background(input)) {
      co_return co_await start_job(std::move(command), text, context.turn_id, context.stop);
    }
    command.launch.turn_id = context.turn_id;
    const auto proxy = command.proxy;
    ToolOutput output;
    co_await proxy->gate().ask_during(run_to_end(std::move(command), output, context.stop),
                                      std::bind_front(ask_for_host, context.authoriser), context.stop);
    printed.record_shown_in(output.text);
    proxy->gate().move_notes_to(output.text);
    // A command that sleeps is polling, so repeating it does not count as a loop.
    if (text.contains("sleep ")) {
      output.progress = Progress::made;
    }
    co_return output;
  }

 private:
  /// Input for a job comes through this tool, so that every rule and hook for commands sees it.
  [[nodiscard]] std::expected<std::string, ToolOutput> command_to_judge(const json::object& input) const {
    const std::string_view text = string_at(input, "command");
    const std::string_view job_id = string_at(input, "to_job");
    if (changes_git_setup(input) && (is_interactive(input) || !job_id.empty())) {
      return std::unexpected(
          tool_failure(Reason::invalid_input, "`change_git_setup` cannot go with an interactive job"));
    }
    const auto command = job_id.empty() ? std::string(text) : job_inputs_->as_command(job_id, text);
    if (!command) {
      return std::unexpected(no_interactive_job());
    }
    if (command->size() > max_command_bytes) {
      return std::unexpected(tool_failure(
          Reason::too_large, fmt::format("{} must be under 128 KiB; put long text in a file with write_file",
                                         job_id.empty() ? "a command" : "all of a job's input")));
    }
    return *command;
  }

  Async<> run_to_end(sandbox::Command command, ToolOutput& output, std::stop_token stop) {
    output = sandbox::to_tool_output(co_await sandbox_.run(std::move(command), std::move(stop)));
  }

  Async<ToolOutput> start_job(sandbox::Command command, std::string text, std::string turn_id,
                              std::stop_token stop) {
    if (command.display) {
      // The job outlives this call and its watcher.
      command.display->watcher = nullptr;
    }
    auto limits = command.is_interactive ? std::optional(command.launch.limits) : std::nullopt;
    const auto job = co_await sandbox_.start_job(std::move(command), std::move(text), stop);
    if (!job) {
      co_return job.error().code == ErrorCode::conflict
          ? tool_failure(Reason::too_many_jobs, job.error().message)
          : sandbox::to_tool_output(std::unexpected(job.error()));
    }
    (*job)->turn_id = std::move(turn_id);
    if (limits) {
      job_inputs_->add(*job, std::move(*limits));
    }
    if (stop.stop_requested()) {
      co_await (*job)->end();
      co_return sandbox::to_tool_output((*job)->take_new_output());
    }
    co_return ToolOutput{
        .text = fmt::format("Started {}. Read its output, or stop it, with the job tool.", (*job)->id)};
  }

  sandbox::Sandbox& sandbox_;
  sandbox::Gateway& gateway_;
  std::shared_ptr<JobInputs> job_inputs_;
};

}  // namespace

std::shared_ptr<tools::Tool> make_bash_tool(sandbox::Sandbox& sandbox, sandbox::Gateway& gateway,
                                            std::shared_ptr<JobInputs> job_inputs, std::string_view note) {
  return std::make_shared<BashTool>(sandbox, gateway, std::move(job_inputs), note);
}

}  // namespace engine::builtins

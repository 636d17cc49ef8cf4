#include "builtins/ripgrep.hpp"

#include "base/text.hpp"
#include "sandbox/command_report.hpp"
#include "sandbox/environment.hpp"

namespace engine::builtins {
namespace {

constexpr std::size_t max_list_bytes = 64U << 20U;

/// With --no-messages, ripgrep complains only of the pattern or the glob.
bool has_complained(const sandbox::CommandResult& result) {
  return result.exit_code > 1 && result.output.head.empty() && !result.errors.head.empty();
}

/// The ignore files between a root and the top of the repository that it lies in. The sandbox hides them.
std::vector<fs::path> ignore_files_above(const fs::path& root) {
  std::vector<fs::path> files;
  std::error_code absent;
  for (fs::path folder = root; !fs::exists(folder / ".git", absent);) {
    if (!folder.has_relative_path()) {
      return {};
    }
    folder = folder.parent_path();
    if (fs::is_regular_file(fs::symlink_status(folder / ".gitignore", absent))) {
      files.push_back(folder / ".gitignore");
    }
  }
  return files;
}

}  // namespace

std::optional<ToolOutput> refusal_to_search(const ToolPath& path) {
  std::error_code problem;
  const fs::file_status status = fs::status(path.on_host, problem);
  // The sandbox makes the /tmp of a task that has none yet.
  if (fs::is_directory(status) || fs::is_regular_file(status) || path.resolved == "/tmp") {
    return std::nullopt;
  }
  const std::string cause = problem ? problem.message() : "it is a pipe, socket or device";
  return tool_failure(problem ? Reason::not_found : Reason::not_a_file,
                      to_valid_utf8(path.resolved.native() + ": " + cause));
}

sandbox::Command ripgrep(sandbox::Launch launch, const std::vector<std::string>& options,
                         const std::vector<fs::path>& targets) {
  std::vector<std::string>& arguments = launch.arguments;
  arguments = {"rg", "--no-config", "--no-messages", "--null", "--hidden", "--no-require-git"};
  arguments.insert(arguments.end(), options.begin(), options.end());
  arguments.insert(arguments.end(), {"--glob=!.git", "--"});
  arguments.insert(arguments.end(), targets.begin(), targets.end());
  const Workspace workspace = launch.limits.workspace.value_or(Workspace());
  for (const fs::path& root : workspace.roots) {
    std::ranges::move(ignore_files_above(root), std::back_inserter(launch.read_paths));
  }
  launch.environment = {{"PATH", std::string(sandbox::system_path)}};
  launch.uses_toolchains = false;
  launch.git = sandbox::GitAccess::mounts_only;
  return {.launch = std::move(launch),
          .timeout = std::chrono::minutes(1),
          .limit = {.head = 512U << 10U, .tail = 0},
          .end_when_full = true};
}

bool has_failed(const Result<sandbox::CommandResult>& result) {
  return !result || result->ending == sandbox::Ending::cancelled || has_complained(*result);
}

ToolOutput failure_of(Result<sandbox::CommandResult> result) {
  if (result && result->ending == sandbox::Ending::output_full) {
    return tool_failure(Reason::too_large, "there are too many files here; give a narrower path");
  }
  if (result && result->ending == sandbox::Ending::exited && has_complained(*result)) {
    return tool_failure(result->exit_code == 2 ? Reason::invalid_input : Reason::command_failed,
                        head_of(trim(result->errors.text()), 2000));
  }
  if (result) {
    result->output = {};
  }
  return {.error = sandbox::to_tool_output(result).error};
}

Async<std::expected<std::string, ToolOutput>> list_files(sandbox::Sandbox& sandbox, sandbox::Command command,
                                                         std::stop_token stop) {
  command.limit.head = max_list_bytes;
  auto result = co_await sandbox.run(std::move(command), std::move(stop));
  if (has_failed(result) || result->ending != sandbox::Ending::exited || result->exit_code > 2) {
    co_return std::unexpected(failure_of(std::move(result)));
  }
  co_return std::move(result->output.head);
}

}  // namespace engine::builtins

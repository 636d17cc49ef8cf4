#include "builtins/file_operation.hpp"

#include "base/text.hpp"
#include "sandbox/command_report.hpp"
#include "sandbox/helper/plan.hpp"

namespace engine::builtins {

Async<std::expected<Printed, ToolOutput>> run_file_operation(sandbox::Sandbox& sandbox, ToolPath path,
                                                             std::vector<std::string> arguments,
                                                             std::string input, sandbox::GitAccess git,
                                                             tools::CallContext context) {
  sandbox::Command command{.launch = {.arguments = std::move(arguments),
                                      .file_operation = true,
                                      .task_id = path.task_id,
                                      .turn_id = context.turn_id,
                                      .limits = context.limits,
                                      .git = git,
                                      .writes = context.writes},
                           .input = std::move(input),
                           .limit = {.head = 20U << 20U, .tail = 0}};
  auto result = co_await sandbox.run(std::move(command), context.stop);
  if (result && git == sandbox::GitAccess::guarded &&
      result->errors.head.starts_with(sandbox::helper::git_note_start)) {
    co_return std::unexpected(tool_failure(Reason::permission_denied, trim(result->errors.text())));
  }
  // An operation that finished while it was being cancelled has still taken effect.
  const bool has_run = result && !result->output.head.empty();
  if (has_run && result->exit_code == 0) {
    const std::string& lines = result->output.head;
    const std::size_t version_end = lines.find('\n');
    co_return Printed{.version = lines.substr(0, version_end),
                      .output = lines.substr(version_end + 1),
                      .note = result->errors.text()};
  }
  if (result && result->exit_code == 1) {
    co_return std::unexpected(ToolOutput{.error = parse_tool_error(trim(result->errors.text()))});
  }
  co_return std::unexpected(ToolOutput{.error = sandbox::to_tool_output(result).error});
}

}  // namespace engine::builtins

#include "sandbox/command_report.hpp"

#include <fmt/format.h>

namespace engine::sandbox {
namespace {

ToolOutput verdict_on(const CommandResult& result) {
  switch (result.ending) {
    case Ending::exited:
      return result.exit_code == 0
                 ? ToolOutput()
                 : tool_failure(Reason::command_failed, fmt::format("exit code {}", result.exit_code));
    case Ending::timed_out:
      return tool_failure(Reason::timeout, "the call timed out, and all that it started was ended");
    case Ending::cancelled:
      return tool_failure(Reason::cancelled, "the call was ended before it finished");
    case Ending::output_full:
      return tool_failure(Reason::too_large, "the call was ended for the size of its output");
    case Ending::scratch_full:
      return tool_failure(Reason::scratch_full, result.scratch_problem);
    case Ending::running:
      return {};
  }
  std::unreachable();
}

}  // namespace

void append_line(std::string& text, std::string_view line) {
  if (!text.empty() && !text.ends_with('\n')) {
    text += '\n';
  }
  text += line;
}

ToolOutput to_tool_output(const Result<CommandResult>& result) {
  if (!result) {
    const bool is_bad_input = result.error().code == ErrorCode::invalid_request;
    return tool_failure(is_bad_input ? Reason::invalid_input : Reason::sandbox_unavailable,
                        result.error().message);
  }
  ToolOutput output = verdict_on(*result);
  output.text = result->output.text();
  if (const std::string errors = result->errors.text(); !errors.empty()) {
    append_line(output.text, "[stderr]\n" + errors);
  }
  if (result->ending == Ending::exited) {
    append_line(output.text, fmt::format("[exit code {}]", result->exit_code));
  }
  return output;
}

}  // namespace engine::sandbox

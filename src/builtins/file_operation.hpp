#pragma once

#include "builtins/tool_path.hpp"
#include "sandbox/sandbox.hpp"
#include "tools/tool.hpp"

namespace engine::builtins {

/// What one of the helper's file operations printed.
struct Printed {
  std::string version;
  std::string output;
  std::string note;
};

/// Runs one of the operations in sandbox/helper/file_operations.hpp, in a sandbox that has `path`.
Async<std::expected<Printed, ToolOutput>> run_file_operation(sandbox::Sandbox& sandbox, ToolPath path,
                                                             std::vector<std::string> arguments,
                                                             std::string input, sandbox::GitAccess git,
                                                             tools::CallContext context);

}  // namespace engine::builtins

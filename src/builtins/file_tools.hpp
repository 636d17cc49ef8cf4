#pragma once

#include "builtins/file_locks.hpp"
#include "sandbox/sandbox.hpp"
#include "tools/tool.hpp"

namespace engine::builtins {

std::shared_ptr<tools::Tool> make_read_file_tool(sandbox::Sandbox& sandbox);
std::shared_ptr<tools::Tool> make_write_file_tool(sandbox::Sandbox& sandbox,
                                                  std::shared_ptr<FileLocks> locks);
std::shared_ptr<tools::Tool> make_edit_file_tool(sandbox::Sandbox& sandbox, std::shared_ptr<FileLocks> locks);

}  // namespace engine::builtins

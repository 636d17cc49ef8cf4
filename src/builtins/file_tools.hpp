#pragma once

#include "builtins/file_locks.hpp"
#include "sandbox/sandbox.hpp"
#include "tools/tool.hpp"

namespace engine {

std::shared_ptr<Tool> make_read_file_tool(Sandbox& sandbox);
std::shared_ptr<Tool> make_write_file_tool(Sandbox& sandbox, std::shared_ptr<FileLocks> locks);
std::shared_ptr<Tool> make_edit_file_tool(Sandbox& sandbox, std::shared_ptr<FileLocks> locks);

}  // namespace engine

#include "builtins/builtin_tools.hpp"

#include "builtins/ask_user_tool.hpp"
#include "builtins/bash_tool.hpp"
#include "builtins/file_tools.hpp"
#include "builtins/job_tool.hpp"
#include "builtins/search_tools.hpp"
#include "sandbox/jobs.hpp"

namespace engine::builtins {

BuiltinTools::BuiltinTools(sandbox::Sandbox& sandbox, sandbox::Gateway& gateway) : sandbox_(sandbox) {
  const auto locks = std::make_shared<FileLocks>();
  tools_ = {make_bash_tool(sandbox, gateway),
            make_job_tool(sandbox),
            make_read_file_tool(sandbox),
            make_write_file_tool(sandbox, locks),
            make_edit_file_tool(sandbox, locks),
            make_grep_tool(sandbox),
            make_find_tool(sandbox),
            make_ask_user_tool()};
}

bool BuiltinTools::has_work_awaited_by(std::string_view turn_id) const {
  return sandbox_.jobs().is_awaited_by(turn_id);
}

}  // namespace engine::builtins

#include "builtins/builtin_tools.hpp"

#include <algorithm>

#include "sandbox/jobs.hpp"

namespace engine::builtins {

BuiltinTools::BuiltinTools(sandbox::Sandbox& sandbox, sandbox::Gateway& gateway) : sandbox_(sandbox) {
  tools_ = {make_bash_tool(sandbox, gateway), make_job_tool(sandbox)};
  std::ranges::move(make_file_tools(sandbox), std::back_inserter(tools_));
  std::ranges::move(make_search_tools(sandbox), std::back_inserter(tools_));
  tools_.push_back(make_ask_user_tool());
}

bool BuiltinTools::has_work_awaited_by(std::string_view turn_id) const {
  return sandbox_.jobs().is_awaited_by(turn_id);
}

}  // namespace engine::builtins

#include "builtins/builtin_tools.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "builtins/job_inputs.hpp"
#include "sandbox/jobs.hpp"

namespace engine::builtins {
namespace {

std::string note_on(const sandbox::BoundSecrets& secrets) {
  std::string note;
  for (const sandbox::BoundSecret& secret : secrets) {
    note += fmt::format("\n- ${} for {}", secret.name, fmt::join(secret.host_names, ", "));
  }
  return note.empty()
             ? note
             : "\nThese variables stand for secrets. Use one in an HTTP header, or as the password in a "
               "URL, and the proxy puts the value in on the way to its hosts:" +
                   note;
}

}  // namespace

BuiltinTools::BuiltinTools(sandbox::Sandbox& sandbox, sandbox::Gateway& gateway)
    : sandbox_(sandbox), gateway_(gateway), job_inputs_(std::make_shared<JobInputs>()) {
  tools_ = {make_bash_tool(sandbox, gateway, job_inputs_, ""), make_job_tool(sandbox),
            make_read_file_tool(sandbox)};
  std::ranges::move(make_file_tools(sandbox), std::back_inserter(tools_));
  std::ranges::move(make_search_tools(sandbox), std::back_inserter(tools_));
  tools_.push_back(make_ask_user_tool());
  tools_.push_back(make_request_secret_tool(gateway.secrets));
}

tools::ToolList BuiltinTools::tools() {
  if (std::string note = note_on(gateway_.secrets.bound()); note != secrets_note_) {
    secrets_note_ = std::move(note);
    tools_.front() = make_bash_tool(sandbox_, gateway_, job_inputs_, secrets_note_);
  }
  return tools_;
}

bool BuiltinTools::has_work_awaited_by(std::string_view turn_id) const {
  return sandbox_.jobs().is_awaited_by(turn_id);
}

}  // namespace engine::builtins

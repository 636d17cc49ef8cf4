#pragma once

// builtins/ exists to give the model the tools that every Engine has: the shell and its jobs, files, search,
// questions to the user and, in web/, the web. Commands and file operations run in the sandbox.

#include "sandbox/network/gateway.hpp"
#include "sandbox/sandbox.hpp"
#include "tools/tool.hpp"

namespace engine::builtins {

class JobInputs;

/// `note` ends its description.
std::shared_ptr<tools::Tool> make_bash_tool(sandbox::Sandbox& sandbox, sandbox::Gateway& gateway,
                                            std::shared_ptr<JobInputs> job_inputs, std::string_view note);
std::shared_ptr<tools::Tool> make_job_tool(sandbox::Sandbox& sandbox);
std::shared_ptr<tools::Tool> make_read_file_tool(sandbox::Sandbox& sandbox);
/// `write_file` and `edit_file`.
tools::ToolList make_file_tools(sandbox::Sandbox& sandbox);
/// `grep` and `find`.
tools::ToolList make_search_tools(sandbox::Sandbox& sandbox);
std::shared_ptr<tools::Tool> make_ask_user_tool();
std::shared_ptr<tools::Tool> make_request_secret_tool(const sandbox::SecretSource& secrets);

/// `bash`, `job`, `read_file`, `write_file`, `edit_file`, `grep`, `find`, `ask_user` and `request_secret`.
class BuiltinTools : public tools::ToolSource {
 public:
  /// Both must outlive the tools.
  BuiltinTools(sandbox::Sandbox& sandbox, sandbox::Gateway& gateway);

  tools::ToolList tools() override;
  [[nodiscard]] bool has_work_awaited_by(std::string_view turn_id) const override;
  Async<> stop_background_work(std::string task_id) override {
    return sandbox_.stop_jobs(std::move(task_id));
  }

 private:
  sandbox::Sandbox& sandbox_;
  sandbox::Gateway& gateway_;
  std::shared_ptr<JobInputs> job_inputs_;
  tools::ToolList tools_;
  /// What the description of `bash` says about the stored secrets.
  std::string secrets_note_;
};

}  // namespace engine::builtins

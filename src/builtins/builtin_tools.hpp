#pragma once

// builtins/ exists to give the model the tools that every Engine has: the shell and its jobs, files, search,
// questions to the user and, in web/, the web. Commands and file operations run in the sandbox.

#include "sandbox/network/gateway.hpp"
#include "sandbox/sandbox.hpp"
#include "tools/tool.hpp"

namespace engine::builtins {

std::shared_ptr<tools::Tool> make_bash_tool(sandbox::Sandbox& sandbox, sandbox::Gateway& gateway);
std::shared_ptr<tools::Tool> make_job_tool(sandbox::Sandbox& sandbox);
/// `read_file`, `write_file` and `edit_file`.
tools::ToolList make_file_tools(sandbox::Sandbox& sandbox);
/// `grep` and `find`.
tools::ToolList make_search_tools(sandbox::Sandbox& sandbox);
std::shared_ptr<tools::Tool> make_ask_user_tool();

/// `bash`, `job`, `read_file`, `write_file`, `edit_file`, `grep`, `find` and `ask_user`.
class BuiltinTools : public tools::ToolSource {
 public:
  /// Both must outlive the tools.
  BuiltinTools(sandbox::Sandbox& sandbox, sandbox::Gateway& gateway);

  tools::ToolList tools() override { return tools_; }
  [[nodiscard]] bool has_work_awaited_by(std::string_view turn_id) const override;
  Async<> stop_background_work(std::string task_id) override {
    return sandbox_.stop_jobs(std::move(task_id));
  }

 private:
  sandbox::Sandbox& sandbox_;
  tools::ToolList tools_;
};

}  // namespace engine::builtins

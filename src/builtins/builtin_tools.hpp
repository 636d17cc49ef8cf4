#pragma once

#include "sandbox/network/gateway.hpp"
#include "sandbox/sandbox.hpp"
#include "tools/tool.hpp"

namespace engine::builtins {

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

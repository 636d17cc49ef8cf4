#pragma once

#include "sandbox/sandbox.hpp"
#include "tools/tool.hpp"

namespace engine {

struct Gateway;

/// `bash`, `job`, `read_file`, `write_file`, `edit_file`, `grep`, `find` and `ask_user`.
class BuiltinTools : public ToolSource {
 public:
  /// Both must outlive the tools.
  BuiltinTools(Sandbox& sandbox, Gateway& gateway);

  ToolList tools() override { return tools_; }
  [[nodiscard]] bool has_work_awaited_by(std::string_view turn_id) const override;
  Async<> stop_background_work(std::string task_id) override {
    return sandbox_.stop_jobs(std::move(task_id));
  }

 private:
  Sandbox& sandbox_;
  ToolList tools_;
};

}  // namespace engine

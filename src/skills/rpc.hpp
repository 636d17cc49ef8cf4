#pragma once

#include "llm/models.hpp"
#include "tools/executor.hpp"
#include "tools/registry.hpp"

namespace engine::skills {

/// Calls one tool, skill or memory operation, with no task, no loop and nobody to ask.
class Rpc {
 public:
  Rpc(const tools::ToolRegistry& registry, tools::ToolExecutor& executor, tools::CallHooks& hooks,
      llm::Models& models, const security::Secrets& secrets)
      : registry_(registry), executor_(executor), hooks_(hooks), models_(models), secrets_(secrets) {}

  /// `method` is tool.NAME, skill.NAME or memory.OP. A call that is refused is an error. One that ran and
  /// failed is an output with `error` set.
  Async<Result<ToolOutput>> call(std::string method, json::object params, MemoryAccess memory,
                                 std::stop_token stop, TraceHeaders caller = {});

 private:
  const tools::ToolRegistry& registry_;
  tools::ToolExecutor& executor_;
  tools::CallHooks& hooks_;
  llm::Models& models_;
  const security::Secrets& secrets_;
};

}  // namespace engine::skills

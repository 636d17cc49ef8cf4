#pragma once

#include "llm/models.hpp"
#include "tools/executor.hpp"
#include "tools/registry.hpp"

namespace engine {

/// Calls one tool, skill or memory operation, with no task, no loop and nobody to ask.
class Rpc {
 public:
  Rpc(const ToolRegistry& registry, ToolExecutor& executor, Models& models, const Secrets& secrets)
      : registry_(registry), executor_(executor), models_(models), secrets_(secrets) {}

  /// `method` is tool.NAME, skill.NAME or memory.OP. A call that is refused is an error. One that ran and
  /// failed is an output with `error` set.
  Async<Result<ToolOutput>> call(std::string method, json::object params, std::stop_token stop);

 private:
  const ToolRegistry& registry_;
  ToolExecutor& executor_;
  Models& models_;
  const Secrets& secrets_;
};

}  // namespace engine

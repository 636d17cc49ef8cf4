#pragma once

#include "llm/herald.hpp"
#include "skills/custom_tools.hpp"

namespace engine {

/// Calls one tool, skill or memory operation, with no task, no loop and nobody to ask.
class Rpc {
 public:
  Rpc(CustomTools& tools, Herald& herald, const Secrets& secrets)
      : tools_(tools), herald_(herald), secrets_(secrets) {}

  /// `method` is tool.NAME, skill.NAME or memory.OP. A call that is refused is an error. One that ran and
  /// failed is an output with `error` set. The output may still hold a credential.
  Async<Result<ToolOutput>> call(std::string method, json::object params);

 private:
  CustomTools& tools_;
  Herald& herald_;
  const Secrets& secrets_;
};

/// The error that a tool's failure amounts to, if it is a refusal.
std::optional<Error> as_refusal(const ToolOutput& output);

}  // namespace engine

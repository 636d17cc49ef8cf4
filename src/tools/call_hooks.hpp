#pragma once

#include "tools/tool.hpp"
#include "types/verdict.hpp"

namespace engine::tools {

/// A point in a call at which the product's hooks have a say.
struct HookPoint {
  HookEvent event = HookEvent::PreToolUse;
  const permissions::Call& call;
  const permissions::Requester& requester;
  const CallContext& context;
  /// Set for a PermissionRequest.
  const Question* question = nullptr;
  /// Set once the call has run.
  const ToolOutput* output = nullptr;
};

class CallHooks {
 public:
  virtual ~CallHooks() = default;

  /// What all the hooks for that point say, together.
  virtual Async<Verdict> consult(const HookPoint& point) = 0;
};

}  // namespace engine::tools

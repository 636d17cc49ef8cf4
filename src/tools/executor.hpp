#pragma once

// tools/ exists so that every call takes one path, whatever its source and whoever makes it:
//
//   validate -> resolve a wrapper -> review -> hooks -> authorise -> scope.before_run -> run -> mask ->
//   scope.after_run -> hooks
//
// An input that a hook or a person edits starts again from the first step. A turn and /rpc are the two scopes
// of that path.

#include <expected>

#include "base/worker_pool.hpp"
#include "permissions/authoriser.hpp"
#include "security/secrets.hpp"
#include "tools/call_hooks.hpp"
#include "tools/registry.hpp"
#include "types/event_sink.hpp"

namespace engine::tools {

/// A call that has valid input, and whose effects are known.
struct ReviewedCall {
  /// The tool that was called.
  std::shared_ptr<Tool> called;
  /// The tool that runs, which differs for a wrapper.
  std::shared_ptr<Tool> target;
  json::object input;
  Workspace workspace;
  CallReview review;
};

/// What the caller of a tool does around the call.
class CallScope : public CallHooks {
 public:
  /// Called once the call is authorised. It may complete `context`. If it returns false, the call does not
  /// run.
  virtual Async<bool> before_run(const CallReview& review, CallContext& context) = 0;
  /// Called next. If it gives an output, the tool does not run.
  virtual Async<std::optional<ToolOutput>> answer(const CallContext& /*context*/) { co_return std::nullopt; }
  /// See RequestHook.
  virtual void on_action(const permissions::Action& /*action*/) {}
  /// Called if `before_run` returned true, however the call ended.
  virtual Async<> after_run(const CallReview& review, ToolOutput& output) = 0;
};

/// The tool that runs for a call with that input, or the result that says what is wrong with it.
std::expected<std::shared_ptr<Tool>, ToolOutput> resolve(const std::shared_ptr<Tool>& tool,
                                                         const json::object& input);

class ToolExecutor {
 public:
  ToolExecutor(const ToolRegistry& registry, permissions::Policy& policy, WorkerPool& workers,
               const security::Secrets& secrets, EventSink& sink, const Clock& clock)
      : registry_(registry),
        policy_(policy),
        workers_(workers),
        secrets_(secrets),
        sink_(sink),
        clock_(clock) {}

  /// The error is the result of a call that may not run at all. Nothing has an effect yet.
  Async<std::expected<ReviewedCall, ToolOutput>> review(std::shared_ptr<Tool> tool, json::object input,
                                                        Workspace workspace);

  /// A failure is an output with `error` set. Throws only StorageError. `earlier` is the output of a call
  /// that ran before a restart, which only the hooks have yet to see.
  Async<ToolOutput> run(ReviewedCall call, permissions::Requester requester, CallContext context,
                        CallScope& scope, std::optional<ToolOutput> earlier = std::nullopt);

  [[nodiscard]] const ToolRegistry& registry() const { return registry_; }
  [[nodiscard]] permissions::Policy& policy() const { return policy_; }

 private:
  class Execution;

  const ToolRegistry& registry_;
  permissions::Policy& policy_;
  WorkerPool& workers_;
  const security::Secrets& secrets_;
  EventSink& sink_;
  const Clock& clock_;
};

}  // namespace engine::tools

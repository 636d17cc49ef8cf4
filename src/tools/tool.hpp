#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "base/async.hpp"
#include "base/schema/schema.hpp"
#include "permissions/action.hpp"
#include "permissions/authoriser.hpp"
#include "sandbox/launch.hpp"
#include "tools/delegator.hpp"
#include "tools/footprint.hpp"
#include "types/approver.hpp"
#include "types/event.hpp"
#include "types/memory_access.hpp"
#include "types/message.hpp"
#include "types/span.hpp"
#include "types/tool_definition.hpp"
#include "types/workspace.hpp"

namespace engine::sandbox {
class HostRules;
struct Display;
}  // namespace engine::sandbox

namespace engine::tools {

class SeenFiles;
struct CallContext;

/// What must be known about a call before it runs.
struct CallReview {
  /// It is safe to run again after a crash.
  bool replayable = false;
  /// Set if it needs permission.
  std::optional<permissions::Action> action;
  Footprint footprint;
  /// What rules are matched against. The executor sets `changes_things` if the footprint or `irreversible`
  /// says so.
  permissions::Targets targets;
  /// It may do something that a rewind does not take back.
  bool irreversible = false;
  /// Set if it must not run at all, so that nobody is asked about it.
  std::optional<ToolOutput> refusal;
  /// Gives what the call would change, as a unified diff in valid UTF-8, or "". It is called only if a person
  /// is asked about the call, with the context's `review` and `limits` set. It must change nothing.
  std::function<Async<std::string>(json::object input, CallContext context)> diff;
};

/// Valid until the call returns.
struct CallContext {
  std::string task_id;
  std::string turn_id;
  std::string call_id;
  /// No other call has it, and this one keeps it across a restart.
  std::string idempotency_key;
  /// The span of this call.
  SpanContext span;
  std::stop_token stop;
  Approver& approver;
  TurnEvents& events;
  Delegator* delegator = nullptr;
  /// Null outside a turn.
  SeenFiles* seen_files = nullptr;
  /// For the programs that the call starts. Null if their writes are not recorded.
  sandbox::WriteObserver* writes = nullptr;
  /// For the commands whose output a model reads and a client may watch. Null outside a turn.
  const sandbox::Display* display = nullptr;
  MemoryAccess memory;
  /// The executor sets the rest. The authoriser is for actions that come up while the call runs.
  const CallReview* review = nullptr;
  permissions::Authoriser* authoriser = nullptr;
  Workspace workspace;
  /// What the call's programs may touch, and the hosts that they may reach.
  sandbox::PathLimits limits;
  std::shared_ptr<sandbox::HostRules> hosts;
};

enum class ReviewKind {
  quick,
  /// It runs on a worker, so it must be safe on any thread.
  slow,
  /// An earlier call can change what it finds, as by making a link, so it is made again just before the run.
  perishable,
};

struct WrappedTool {
  std::string name;
  /// Null if it is not available.
  std::shared_ptr<Tool> tool;
};

/// How the Engine treats a tool, whatever the input.
struct ToolTraits {
  ReviewKind review_kind = ReviewKind::quick;
  /// A model may be left to find it by search, when there are many such tools.
  bool is_deferrable = false;
  /// Set for a rarely used tool. An agent that has every tool is sent this line in place of its definition.
  std::string_view summary;
  /// The client acts on the input, so it must be delivered unmasked.
  bool takes_payload = false;
  bool requires_permission = false;
  /// Sub-agents may have it.
  bool is_inheritable = true;
  /// It is left out where recall from long-term memory is off, or storing in it.
  bool needs_recall = false;
  bool needs_storing = false;
  /// If set, the executor reviews and runs that tool in its place.
  std::optional<WrappedTool> wraps;
  /// If the tool is not set up, says what is missing. No model is offered it, and a call gets this as its
  /// error.
  std::string missing_setup;
};

/// The one interface to every tool, whatever its source. `review` and `run` get only input that fits its
/// schema.
class Tool {
 public:
  explicit Tool(ToolDefinition definition, ToolTraits traits = {})
      : definition_(std::move(definition)), traits_(std::move(traits)) {}
  virtual ~Tool() = default;

  [[nodiscard]] const ToolDefinition& definition() const { return definition_; }
  [[nodiscard]] const ToolTraits& traits() const { return traits_; }

  /// The trait of that name, its own or that of the tool that it wraps.
  [[nodiscard]] const std::string& missing_setup() const;

  /// Whether the task has something that this tool is for, such as a job. If the tool is deferred, the model
  /// is then given its definition.
  [[nodiscard]] virtual bool is_needed_by(const std::string& /*task_id*/) const { return false; }

  /// What is wrong with `input` by the definition's schema, in words that let a model correct it. Safe on any
  /// thread.
  [[nodiscard]] std::optional<std::string> input_problem(const json::object& input) const;

  /// It has no effects.
  [[nodiscard]] virtual CallReview review(const json::object& input, const Workspace& workspace) const = 0;
  /// Refuses a call for where it comes from, before anybody is asked about it.
  [[nodiscard]] virtual std::optional<ToolOutput> refusal_for(const json::object& /*input*/,
                                                              const CallContext& /*context*/) const {
    return std::nullopt;
  }

  /// A failure is an output with `error` set. Returns promptly once `context.stop` is requested, with
  /// whatever it started ended. The output is valid UTF-8 and of bounded size.
  virtual Async<ToolOutput> run(json::object input, CallContext context) = 0;

 private:
  ToolDefinition definition_;
  ToolTraits traits_;
  /// Compiled on first use.
  mutable std::optional<Result<Schema>> schema_;
  mutable std::once_flag is_compiled_;
};

/// A tool whose calls need no permission, touch no files and are safe to run again after a crash.
class ReplayableTool : public Tool {
 public:
  using Tool::Tool;
  [[nodiscard]] CallReview review(const json::object& /*input*/, const Workspace& /*workspace*/) const final {
    return {.replayable = true};
  }
};

using ToolList = std::vector<std::shared_ptr<Tool>>;

/// Offers tools: the built-in ones, connectors, memory.
class ToolSource {
 public:
  virtual ~ToolSource() = default;

  /// Those on offer now, in a stable order. Called at the start of every turn, so it must not wait.
  virtual ToolList tools() = 0;

  /// Whether something runs that a call of this turn started or looked at.
  [[nodiscard]] virtual bool has_work_awaited_by(std::string_view /*turn_id*/) const { return false; }
  /// Returns when all that the task's calls left running has ended.
  virtual Async<> stop_background_work(std::string /*task_id*/) { co_return; }
};

}  // namespace engine::tools

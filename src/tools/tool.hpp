#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "base/async.hpp"
#include "base/schema/schema.hpp"
#include "tools/delegator.hpp"
#include "tools/footprint.hpp"
#include "types/approver.hpp"
#include "types/event.hpp"
#include "types/message.hpp"
#include "types/tool_definition.hpp"

namespace engine {

class SeenFiles;
class WriteObserver;

/// What must be known about a call before it runs.
struct CallReview {
  /// Only a read-only call is run again after a crash.
  bool read_only = false;
  /// Set if a person must agree first.
  std::optional<Question> permission;
  Footprint footprint;
  /// It may do something that a rewind does not take back.
  bool irreversible = false;
};

/// Valid until the call returns.
struct CallContext {
  std::string task_id;
  std::string turn_id;
  std::string call_id;
  std::stop_token stop;
  Approver& approver;
  TurnEvents& events;
  /// Null outside a turn.
  Delegator* delegator = nullptr;
  /// Null outside a turn.
  SeenFiles* seen_files = nullptr;
  /// For the programs that the call starts. Null if their writes are not recorded.
  WriteObserver* writes = nullptr;
};

/// The one interface to every tool, whatever its source. `review` and `run` get only input without a problem.
class Tool {
 public:
  explicit Tool(ToolDefinition definition) : definition_(std::move(definition)) {}
  virtual ~Tool() = default;

  [[nodiscard]] const ToolDefinition& definition() const { return definition_; }

  /// What is wrong with `input` by the definition's schema, in words that let a model correct it.
  [[nodiscard]] std::optional<std::string> input_problem(const json::object& input) const;

  /// Whether a model may be left to find it by search, when there are many such tools.
  [[nodiscard]] virtual bool is_deferrable() const { return false; }

  /// Whether it is the client that acts on the input. No mask may then stand in for any of it.
  [[nodiscard]] virtual bool takes_payload() const { return false; }

  /// Quick, and without effects. Called when the round is scheduled and again just before the call runs.
  [[nodiscard]] virtual CallReview review(const json::object& input) const = 0;

  /// A failure is an output with `error` set. Returns promptly once `context.stop` is requested, with
  /// whatever it started ended. The output is valid UTF-8 and of bounded size.
  virtual Async<ToolOutput> run(json::object input, CallContext context) = 0;

 private:
  ToolDefinition definition_;
  /// Compiled on first use.
  mutable std::optional<Result<Schema>> schema_;
};

using ToolList = std::vector<std::shared_ptr<Tool>>;

/// Offers tools: the built-in ones, connectors, memory.
class ToolSource {
 public:
  virtual ~ToolSource() = default;

  /// Those on offer now, in a stable order. Called at the start of every turn, so it must not wait.
  virtual ToolList tools() = 0;
};

}  // namespace engine

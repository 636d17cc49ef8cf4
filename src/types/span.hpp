#pragma once

// A span is a piece of work that has ended. Its caller gives it a SpanContext, which says where it belongs.

#include <variant>

#include "base/clock.hpp"
#include "base/log.hpp"
#include "types/question.hpp"
#include "types/usage.hpp"

namespace engine {

/// Ids are 16 hexadecimal digits, as in W3C Trace Context.
struct SpanContext {
  /// Empty outside a task.
  std::string task_id;
  /// Empty outside any span.
  std::string id;
  std::string parent_id;

  /// Derives the id from `name`, so that work which resumes after a restart keeps its id.
  [[nodiscard]] SpanContext child(std::string_view name) const;
  [[nodiscard]] SpanContext child() const;
};

namespace span {

struct Turn {
  static constexpr std::string_view kind = "turn_ended";
  std::string turn_id;
  std::string outcome;
};
/// One attempt to call a model. Each retry is another span.
struct ModelCall : Usage {
  static constexpr std::string_view kind = "model_call";
  std::string model;
  std::string purpose;
  std::string outcome;
  /// What went wrong. It may quote a conversation.
  IfPresent<std::string> message;
};
struct ToolCall {
  static constexpr std::string_view kind = "tool_call";
  std::string tool;
  /// The part of its time that it waited for a person.
  std::int64_t waited_ms = 0;
  bool failed = false;
};
struct Permission {
  static constexpr std::string_view kind = "permission_decision";
  std::string tool;
  bool granted = false;
  std::string source;
  /// The rule that decided, if one did.
  IfPresent<std::string> rule;
};
struct Wait {
  static constexpr std::string_view kind = "request_resolved";
  std::string tool;
  Answer::Source source = Answer::Source::person;
};
struct Recall {
  static constexpr std::string_view kind = "memory_recall";
};

}  // namespace span

struct Span {
  SpanContext context;
  std::variant<span::Turn, span::ModelCall, span::ToolCall, span::Permission, span::Wait, span::Recall> work;
  /// Empty if it takes no time.
  std::optional<Duration> duration;
  log::Level level = log::Level::debug;
};

}  // namespace engine

#pragma once

// A span is a piece of work that has ended. Its caller gives it a SpanContext, which says where it belongs.

#include <memory>
#include <variant>

#include "base/clock.hpp"
#include "base/log.hpp"
#include "types/question.hpp"
#include "types/usage.hpp"

namespace engine {

struct SpanContent;

/// The W3C Trace Context headers of the request that started some work, as they came.
struct TraceHeaders {
  std::string traceparent;
  std::string tracestate;
};

/// What all the spans of one trace share.
struct Trace {
  /// 32 hexadecimal digits.
  std::string id;
  /// These three are set if the trace is a caller's.
  std::string caller_span_id;
  bool is_sampled_by_caller = false;
  std::string state;
};

/// Ids are 16 hexadecimal digits, as in W3C Trace Context.
struct SpanContext {
  /// Empty outside a task.
  std::string task_id;
  /// Empty outside any span.
  std::string id;
  std::string parent_id;
  /// Null outside any span.
  std::shared_ptr<const Trace> trace;

  /// The outermost span of some work. It continues the caller's trace if `caller` is well formed. Its ids are
  /// derived from `name`.
  static SpanContext root(std::string task_id, std::string_view name, const TraceHeaders& caller);

  /// Derives the id from `name`, so that work which resumes after a restart keeps its id.
  [[nodiscard]] SpanContext child(std::string_view name) const;
  [[nodiscard]] SpanContext child() const;
};

namespace span {

struct Turn {
  static constexpr std::string_view kind = "turn_ended";
  std::string turn_id;
  std::string outcome;
  /// Only traces get the members from here on.
  std::string agent;
  /// The code of the error that ended it, if one did.
  std::string error;
};
struct SubAgent {
  static constexpr std::string_view kind = "sub_agent";
  std::string agent;
  std::string outcome;
  std::string error;
};
/// A call from its request to its result, whether or not its tool ran. Only traces get this kind.
struct ToolUse {
  static constexpr std::string_view kind = "tool_use";
  std::string tool;
  std::string call_id;
  /// The reason for which it failed, if it did.
  std::string error;
};
/// One attempt to call a model. Each retry is another span.
struct ModelCall : Usage {
  static constexpr std::string_view kind = "model_call";
  std::string model;
  std::string purpose;
  std::string outcome;
  /// What went wrong. It may quote a conversation.
  IfPresent<std::string> message;
  /// Only traces get the members from here on.
  std::string finish_reason;
  std::optional<std::int64_t> max_tokens;
  std::optional<double> temperature;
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
  std::variant<span::Turn, span::ModelCall, span::ToolCall, span::Permission, span::Wait, span::Recall,
               span::SubAgent, span::ToolUse>
      work;
  /// Empty if it takes no time.
  std::optional<Duration> duration;
  log::Level level = log::Level::debug;
  /// Null unless the sink wants content.
  std::shared_ptr<const SpanContent> content;
};

}  // namespace engine

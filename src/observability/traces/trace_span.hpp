#pragma once

#include <optional>
#include <string>

#include "security/redactor.hpp"
#include "types/span.hpp"

namespace engine::observability {

/// A span in the words of OpenTelemetry's GenAI conventions.
struct TraceSpan {
  std::string trace_id;
  std::string trace_state;
  std::string id;
  std::string parent_id;
  std::string name;
  /// It is a request to another service.
  bool is_client = false;
  /// Strings, numbers, flags and lists of strings. The span has failed if `error.type` is among them.
  json::object attributes;
  /// It may quote a conversation, so it counts as content.
  std::string error_message;
  Time start;
  Time end;
};

/// The trace that the span is in. Work outside any turn or call, such as learning, has one of its own.
Trace trace_of(const SpanContext& context);

/// Gives names, codes and numbers: neither content, nor times, nor the task's id.
TraceSpan describe(const Span& span, const security::Redactor& redactor);

}  // namespace engine::observability

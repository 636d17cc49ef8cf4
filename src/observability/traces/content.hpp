#pragma once

#include "observability/traces/trace_span.hpp"
#include "types/span_content.hpp"

namespace engine::observability {

/// As much of a span's content as is sent. It holds no media's bytes.
struct CapturedContent {
  SpanContent content;
  /// How many of the oldest messages are not in it.
  std::size_t left_out = 0;
  /// About the memory that it takes.
  std::size_t bytes = 0;
};

/// Its cost does not grow with the conversation.
CapturedContent capture(const SpanContent& content);

/// Masks the content as a view, and adds it to the span. Safe on any thread.
void add_content(TraceSpan& span, const CapturedContent& captured, const security::Redactor& redactor);

}  // namespace engine::observability

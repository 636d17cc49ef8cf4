#pragma once

#include "types/event_sink.hpp"
#include "types/span_content.hpp"

namespace engine::tools {

/// The span of a whole call, for `sink`. `output` is null until the call ends.
Span span_of_call(SpanContext context, const ToolCall& call, const ToolOutput* output, const EventSink& sink,
                  std::shared_ptr<const security::scan::KnownValues> result_secrets = nullptr);

}  // namespace engine::tools

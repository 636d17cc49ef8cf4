#include "tools/call_span.hpp"

namespace engine::tools {

Span span_of_call(SpanContext context, const ToolCall& call, const ToolOutput* output, const EventSink& sink,
                  std::shared_ptr<const security::scan::KnownValues> result_secrets) {
  span::ToolUse use{.tool = call.name, .call_id = call.id};
  if (output != nullptr && output->error) {
    use.error = name_of(output->error->reason);
  }
  Span span{std::move(context), std::move(use)};
  if (output != nullptr && sink.wants_content()) {
    span.content = std::make_shared<SpanContent>(SpanContent{.arguments = call.input,
                                                             .result = output->text,
                                                             .error = output->error_text(),
                                                             .result_secrets = std::move(result_secrets)});
  }
  return span;
}

}  // namespace engine::tools

#include "types/span.hpp"

#include "base/bytes.hpp"
#include "base/described_json.hpp"
#include "types/event_sink.hpp"

namespace engine {
namespace span {

BOOST_DESCRIBE_STRUCT(Turn, (), (turn_id, outcome))
BOOST_DESCRIBE_STRUCT(ModelCall, (Usage), (model, purpose, outcome, message))
BOOST_DESCRIBE_STRUCT(ToolCall, (), (tool, waited_ms, failed))
BOOST_DESCRIBE_STRUCT(Permission, (), (tool, granted, source, rule))
BOOST_DESCRIBE_STRUCT(Wait, (), (tool, source))
BOOST_DESCRIBE_STRUCT(Recall, (), ())
BOOST_DESCRIBE_STRUCT(SubAgent, (), (agent, outcome))
BOOST_DESCRIBE_STRUCT(ToolUse, (), (tool, error))

constexpr std::size_t id_bytes = 8;

}  // namespace span

SpanContext SpanContext::child(std::string_view name) const {
  return {task_id, to_hex(sha256(name).substr(0, span::id_bytes)), id, trace};
}

SpanContext SpanContext::child() const {
  return {task_id, to_hex(random_bytes(span::id_bytes)), id, trace};
}

Report to_report(const Span& span) {
  Report flat = std::visit(
      [&](const auto& work) {
        return Report{std::string(work.kind), span.level, span.context.task_id, as_json(work)};
      },
      span.work);
  if (span.duration) {
    flat.fields["duration_ms"] = span.duration->count();
  }
  flat.fields["span_id"] = span.context.id;
  if (!span.context.parent_id.empty()) {
    flat.fields["parent_span_id"] = span.context.parent_id;
  }
  return flat;
}

}  // namespace engine

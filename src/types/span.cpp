#include "types/span.hpp"

#include "base/bytes.hpp"
#include "base/described_json.hpp"
#include "base/text.hpp"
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
constexpr std::size_t trace_id_bytes = 16;

}  // namespace span

namespace {

bool is_hex(std::string_view text, std::size_t bytes) {
  return text.size() == 2 * bytes && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool is_id(std::string_view text, std::size_t bytes) {
  return is_hex(text, bytes) && text.find_first_not_of('0') != std::string_view::npos;
}

/// Reads VERSION-TRACE-PARENT-FLAGS. A later version than 00 may have more parts, and ff is no version.
std::optional<Trace> trace_of(const TraceHeaders& caller) {
  const std::vector<std::string_view> parts = split(trim(caller.traceparent), '-');
  if (parts.size() < 4 || !is_hex(parts[0], 1) || parts[0] == "ff" ||
      (parts[0] == "00" && parts.size() > 4) || !is_id(parts[1], span::trace_id_bytes) ||
      !is_id(parts[2], span::id_bytes) || !is_hex(parts[3], 1)) {
    return std::nullopt;
  }
  const bool is_odd = std::string_view("13579bdf").contains(parts[3].back());
  return Trace{.id = std::string(parts[1]),
               .caller_span_id = std::string(parts[2]),
               .is_sampled_by_caller = is_odd,
               .state = caller.tracestate};
}

}  // namespace

SpanContext SpanContext::root(std::string task_id, std::string_view name, const TraceHeaders& caller) {
  const std::string digest = sha256(name);
  Trace own{.id = to_hex(digest.substr(span::id_bytes, span::trace_id_bytes))};
  return {.task_id = std::move(task_id),
          .id = to_hex(digest.substr(0, span::id_bytes)),
          .trace = std::make_shared<Trace>(trace_of(caller).value_or(std::move(own)))};
}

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

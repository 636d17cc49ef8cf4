#include "observability/traces/otlp_json.hpp"

#include "base/text.hpp"
#include "base/version.hpp"
#include "observability/traces/otlp.hpp"

namespace engine::observability {
namespace {

/// A 64-bit number is written as a string, since not every parser holds it exactly.
json::object any_value(const json::value& value) {
  if (const auto* items = value.if_array()) {
    json::array values;
    std::ranges::transform(*items, std::back_inserter(values), any_value);
    return {{"arrayValue", json::object{{"values", std::move(values)}}}};
  }
  if (value.is_bool()) {
    return {{"boolValue", value}};
  }
  if (value.is_double()) {
    return {{"doubleValue", value}};
  }
  if (value.is_number()) {
    return {{"intValue", dump(value)}};
  }
  return {{"stringValue", value}};
}

json::array key_values(const json::object& attributes) {
  json::array pairs;
  for (const auto& [key, value] : attributes) {
    pairs.push_back(json::object{{"key", key}, {"value", any_value(value)}});
  }
  return pairs;
}

std::string nanoseconds_of(Time time) {
  return std::to_string(std::chrono::nanoseconds(time.time_since_epoch()).count());
}

json::object encode(const TraceSpan& span) {
  json::object encoded{{"traceId", span.trace_id},
                       {"spanId", span.id},
                       {"traceState", span.trace_state},
                       {"parentSpanId", span.parent_id},
                       {"name", span.name},
                       {"kind", span.is_client ? client_kind : internal_kind},
                       {"startTimeUnixNano", nanoseconds_of(span.start)},
                       {"endTimeUnixNano", nanoseconds_of(span.end)},
                       {"attributes", key_values(span.attributes)}};
  if (span.attributes.contains("error.type")) {
    encoded["status"] = json::object{{"message", span.error_message}, {"code", error_status}};
  }
  return encoded;
}

json::array list_of(json::object item) {
  json::array list;
  list.push_back(std::move(item));
  return list;
}

}  // namespace

std::string encode_json_request(const std::map<std::string, std::string>& resource,
                                std::span<const TraceSpan> spans) {
  json::array encoded;
  std::ranges::transform(spans, std::back_inserter(encoded), encode);
  json::object scope_spans{{"scope", json::object{{"name", "engine"}, {"version", engine_version()}}},
                           {"spans", std::move(encoded)}};
  json::object resource_spans{
      {"resource", json::object{{"attributes", key_values(json::value_from(resource).as_object())}}},
      {"scopeSpans", list_of(std::move(scope_spans))}};
  return to_valid_utf8(dump(json::object{{"resourceSpans", list_of(std::move(resource_spans))}}));
}

std::int64_t rejected_in_json(std::string_view response) {
  const json::value answer = parse_json(response).value_or(json::value());
  const json::object& partial = object_at(object_or_empty(answer), "partialSuccess");
  return parse_integer(string_at(partial, "rejectedSpans"))
      .value_or(integer_at(partial, "rejectedSpans").value_or(0));
}

}  // namespace engine::observability

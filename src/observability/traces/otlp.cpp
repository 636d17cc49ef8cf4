#include "observability/traces/otlp.hpp"

#include <charconv>

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "base/text.hpp"
#include "base/version.hpp"

namespace engine::observability {
namespace {

using Writer = protozero::pbf_writer;
using Tag = protozero::pbf_tag_type;

// The numbers of the fields, from opentelemetry-proto, each after the name of its message.
constexpr Tag request_resource_spans = 1;
constexpr Tag resource_spans_resource = 1;
constexpr Tag resource_spans_scope_spans = 2;
constexpr Tag resource_attributes = 1;
constexpr Tag scope_spans_scope = 1;
constexpr Tag scope_spans_spans = 2;
constexpr Tag scope_name = 1;
constexpr Tag scope_version = 2;
constexpr Tag span_trace_id = 1;
constexpr Tag span_span_id = 2;
constexpr Tag span_trace_state = 3;
constexpr Tag span_parent_span_id = 4;
constexpr Tag span_name = 5;
constexpr Tag span_kind = 6;
constexpr Tag span_start_time = 7;
constexpr Tag span_end_time = 8;
constexpr Tag span_attributes = 9;
constexpr Tag span_status = 15;
constexpr Tag status_message = 2;
constexpr Tag status_code = 3;
constexpr Tag key_value_key = 1;
constexpr Tag key_value_value = 2;
constexpr Tag any_value_string = 1;
constexpr Tag any_value_bool = 2;
constexpr Tag any_value_int = 3;
constexpr Tag any_value_double = 4;
constexpr Tag any_value_array = 5;
constexpr Tag array_value_values = 1;
constexpr Tag response_partial_success = 1;
constexpr Tag partial_success_rejected_spans = 1;

/// A parser refuses a whole request for one string that is not UTF-8.
void add_text(Writer& message, Tag tag, std::string_view text) {
  message.add_string(tag, to_valid_utf8(text));
}

void add_id(Writer& message, Tag tag, std::string_view hex) {
  std::string bytes;
  for (; hex.size() >= 2; hex.remove_prefix(2)) {
    unsigned char byte = 0;
    const std::string_view digits = hex.substr(0, 2);
    std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16);
    bytes.push_back(static_cast<char>(byte));
  }
  message.add_bytes(tag, bytes);
}

void add_time(Writer& message, Tag tag, Time time) {
  message.add_fixed64(tag,
                      static_cast<std::uint64_t>(std::chrono::nanoseconds(time.time_since_epoch()).count()));
}

void add_value(Writer& message, Tag tag, const json::value& value) {
  Writer any(message, tag);
  if (const auto* items = value.if_array()) {
    Writer list(any, any_value_array);
    for (const json::value& item : *items) {
      add_value(list, array_value_values, item);
    }
  } else if (value.is_bool()) {
    any.add_bool(any_value_bool, value.get_bool());
  } else if (value.is_double()) {
    any.add_double(any_value_double, value.get_double());
  } else if (value.is_number()) {
    any.add_int64(any_value_int, value.to_number<std::int64_t>());
  } else {
    add_text(any, any_value_string, value.as_string());
  }
}

void add_attribute(Writer& message, Tag tag, std::string_view key, const json::value& value) {
  Writer attribute(message, tag);
  add_text(attribute, key_value_key, key);
  add_value(attribute, key_value_value, value);
}

void add_span(Writer& scope_spans, const TraceSpan& span) {
  Writer message(scope_spans, scope_spans_spans);
  add_id(message, span_trace_id, span.trace_id);
  add_id(message, span_span_id, span.id);
  add_text(message, span_trace_state, span.trace_state);
  add_id(message, span_parent_span_id, span.parent_id);
  add_text(message, span_name, span.name);
  message.add_enum(span_kind, span.is_client ? client_kind : internal_kind);
  add_time(message, span_start_time, span.start);
  add_time(message, span_end_time, span.end);
  for (const auto& [key, value] : span.attributes) {
    add_attribute(message, span_attributes, key, value);
  }
  if (span.attributes.contains("error.type")) {
    Writer status(message, span_status);
    add_text(status, status_message, span.error_message);
    status.add_enum(status_code, error_status);
  }
}

void add_resource(Writer& resource_spans, const std::map<std::string, std::string>& attributes) {
  Writer resource(resource_spans, resource_spans_resource);
  for (const auto& [key, value] : attributes) {
    add_attribute(resource, resource_attributes, key, json::value(value));
  }
}

void add_scope(Writer& scope_spans) {
  Writer scope(scope_spans, scope_spans_scope);
  add_text(scope, scope_name, "engine");
  add_text(scope, scope_version, engine_version());
}

// A nested writer completes its message when it is destroyed, so each has a function or a scope of its own.
void add_resource_spans(Writer& request, const std::map<std::string, std::string>& resource,
                        std::span<const TraceSpan> spans) {
  Writer resource_spans(request, request_resource_spans);
  add_resource(resource_spans, resource);
  Writer scope_spans(resource_spans, resource_spans_scope_spans);
  add_scope(scope_spans);
  for (const TraceSpan& span : spans) {
    add_span(scope_spans, span);
  }
}

}  // namespace

std::string encode_request(const std::map<std::string, std::string>& resource,
                           std::span<const TraceSpan> spans) {
  std::string bytes;
  Writer request(bytes);
  add_resource_spans(request, resource, spans);
  return bytes;
}

std::int64_t rejected_in(std::string_view response) try {
  protozero::pbf_reader message(response.data(), response.size());
  if (!message.next(response_partial_success, protozero::pbf_wire_type::length_delimited)) {
    return 0;
  }
  protozero::pbf_reader partial = message.get_message();
  return partial.next(partial_success_rejected_spans, protozero::pbf_wire_type::varint) ? partial.get_int64()
                                                                                        : 0;
} catch (const protozero::exception&) {
  return 0;
}

}  // namespace engine::observability

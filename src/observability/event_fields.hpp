#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace engine::observability {

enum class FieldType { text, number, flag };

/// Something that a query can ask about.
struct EventField {
  std::string_view name;
  FieldType type;
  /// Its SQL, unless it is a member of the `fields` column.
  std::string_view column = {};
};

/// A string of a report is stored only under a name that is listed here, so list none that can hold what a
/// user or a model wrote.
inline constexpr auto event_fields = std::to_array<EventField>({
    {"kind", FieldType::text, "kind"},
    {"level", FieldType::text, "level"},
    {"task_id", FieldType::text, "task_id"},
    {"message", FieldType::text, "message"},
    {"day", FieldType::text, "date(at / 1000000, 'unixepoch')"},
    {"hour", FieldType::text, "strftime('%Y-%m-%dT%H:00Z', at / 1000000, 'unixepoch')"},
    {"minute", FieldType::text, "strftime('%Y-%m-%dT%H:%MZ', at / 1000000, 'unixepoch')"},
    {"span_id", FieldType::text},
    {"parent_span_id", FieldType::text},
    {"turn_id", FieldType::text},
    {"model", FieldType::text},
    {"purpose", FieldType::text},
    {"outcome", FieldType::text},
    {"tool", FieldType::text},
    {"agent", FieldType::text},
    {"source", FieldType::text},
    {"error", FieldType::text},
    {"reason", FieldType::text},
    {"logger", FieldType::text},
    {"request_id", FieldType::text},
    {"id", FieldType::text},
    {"by", FieldType::text},
    {"duration_ms", FieldType::number},
    {"waited_ms", FieldType::number},
    {"input_tokens", FieldType::number},
    {"output_tokens", FieldType::number},
    {"cache_hit_tokens", FieldType::number},
    {"cache_write_tokens", FieldType::number},
    {"cost_usd", FieldType::number},
    {"ratio", FieldType::number},
    {"failed", FieldType::flag},
    {"granted", FieldType::flag},
});

inline const EventField* find_field(std::string_view name) {
  const auto* found = std::ranges::find(event_fields, name, &EventField::name);
  return found == event_fields.end() ? nullptr : found;
}

}  // namespace engine::observability

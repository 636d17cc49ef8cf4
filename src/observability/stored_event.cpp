#include "observability/stored_event.hpp"

#include "base/text.hpp"
#include "observability/event_fields.hpp"

namespace engine::observability {
namespace {

constexpr std::size_t max_name = 128;
constexpr std::size_t max_message = 1000;

/// Redacting comes first, since half of a secret is not recognised.
std::string fit(std::string_view text, std::size_t bytes, const security::Redactor& redactor) {
  return std::string(head_of(to_valid_utf8(redactor.redact(text)), bytes));
}

void add_fields(StoredEvent& event, const json::object& fields, const security::Redactor& redactor) {
  for (const auto& [name, value] : fields) {
    if (value.is_number() || value.is_bool()) {
      event.fields[name] = value;
    } else if (!value.is_string()) {
      continue;
    } else if (name == "message" || name == "cause") {
      event.message = fit(value.get_string(), max_message, redactor);
    } else if (const EventField* field = find_field(name); field != nullptr && field->column.empty()) {
      event.fields[name] = as_name(value.get_string(), redactor);
    }
  }
}

}  // namespace

std::string as_name(std::string_view text, const security::Redactor& redactor) {
  return fit(text, max_name, redactor);
}

StoredEvent to_stored_event(Time at, const Report& report, const security::Redactor& redactor) {
  StoredEvent event{at, report.kind, name_of(report.level), report.task_id};
  add_fields(event, object_at(report.fields, "details"), redactor);
  add_fields(event, report.fields, redactor);
  return event;
}

}  // namespace engine::observability

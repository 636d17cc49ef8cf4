#pragma once

#include <optional>
#include <string>

#include "base/clock.hpp"
#include "security/redactor.hpp"
#include "types/event_sink.hpp"

namespace engine::observability {

/// What is kept of a report.
struct StoredEvent {
  Time at;
  std::string kind;
  std::string_view level;
  std::string task_id;
  /// Numbers, flags, and the strings that `event_fields` lists.
  json::object fields;
  /// The report's `message` or `cause`. It may quote a conversation.
  std::optional<std::string> message;
};

/// Redacts and shortens a name that comes from outside, such as a tool's.
std::string as_name(std::string_view text, const security::Redactor& redactor);

/// Redacts and shortens the strings, and lifts the members of an error's `details` to the top.
StoredEvent to_stored_event(Time at, const Report& report, const security::Redactor& redactor);

}  // namespace engine::observability

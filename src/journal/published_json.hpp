#pragma once

// The redacted JSON that clients see, in events and in responses alike.

#include "security/redactor.hpp"
#include "types/event.hpp"
#include "types/message.hpp"

namespace engine {

struct PublishedEvent {
  std::string_view type;
  json::object fields;
};

/// Deltas come out as they went in: only a StreamRedactor sees a secret that is split between two.
PublishedEvent publish(const Event& event, const Redactor& redactor);

/// Whether the event holds the model's prose. To publish it, give a Redactor that knows the results before
/// it.
bool is_written_by_model(const Event& event);
void add_results(ResultSecrets& results, const std::shared_ptr<const Message>& message);

json::object publish(const PendingRequest& request, const Redactor& redactor);

/// Without context blocks and what only a provider needs.
json::object publish(const Message& message, const Redactor& redactor);

/// Marks an event or a request as a sub-agent's, unless `call_id` is empty.
json::object with_parent_call(json::object fields, std::string_view call_id);

json::object to_json(const Usage& usage);

}  // namespace engine

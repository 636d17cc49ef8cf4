#pragma once

// Masks the secrets in what clients see of the journal, as docs/reference/secrets.md sets out.

#include <functional>

#include "security/redactor.hpp"
#include "types/event.hpp"
#include "types/message.hpp"

namespace engine::journal {

/// `results` gives the tool results that the event's author has seen. It is called only if there is prose.
void mask(Event& event, const security::Redactor& redactor,
          const std::function<const security::ResultSecrets&()>& results = {});
void add_results(security::ResultSecrets& results, const std::shared_ptr<const Message>& message);

json::object publish(const MediaBlock& block, std::string_view masked_url);
json::object publish(const PendingRequest& request, const security::Redactor& redactor);
/// Leaves out context blocks, and the data that only a provider needs.
json::object publish(const Message& message, const security::Redactor& redactor);

}  // namespace engine::journal

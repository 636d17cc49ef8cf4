#pragma once

// What a delivery says. It names things by their ids, and holds nothing that a person, a model or a tool
// wrote.

#include <array>
#include <optional>
#include <string_view>

#include "types/announcer.hpp"

namespace engine::webhooks {

inline constexpr auto event_types =
    std::to_array<std::string_view>({"turn.completed", "turn.errored", "turn.cancelled", "request.opened",
                                     "job.ended", "connection.expired"});

struct Payload {
  /// One of `event_types`.
  std::string_view type;
  json::object data;
};

/// Empty for an event that no webhook is told of.
std::optional<Payload> payload_of(std::string_view task_id, const Envelope& envelope);
Payload payload_of(const EndedJob& job);
Payload payload_of_expired_connection(std::string_view ref_id, std::string_view server_name);

}  // namespace engine::webhooks

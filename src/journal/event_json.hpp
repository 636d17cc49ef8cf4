#pragma once

// Events as JSON, for the brain and for the protocols that pass them on as they are.

#include <span>

#include "types/event.hpp"

namespace engine::journal {

/// Such as "text_delta".
std::string_view type_of(const Event& event);

/// Whether these are deltas that differ only in their ids and their text.
bool continues(const Envelope& envelope, const Envelope& previous);

/// About the size of the largest event. Like `bounded_size`, it is always quick.
std::size_t largest_size(std::span<const Envelope> events);
std::size_t size_of(const Event& event);

/// `type`, the event's own members, and `parent_tool_call_id` if it has one.
json::object members_of(const Envelope& envelope);
/// The same with `task_id`, `turn_id` and `timestamp`, which is the whole published form.
json::object to_json(const Envelope& envelope, std::string_view task_id);

/// The events of one commit, which share their turn and time, and whose ids count up. A delta that goes on
/// from the one before it is stored as its text alone. docs/internals/formats.md shows the format.
std::string encode_commit(std::span<const Envelope> commit);
/// The same in two steps, of which the first does not need the events' ids, turn or time.
std::string encode_events(std::span<const Envelope> commit);
std::string encode_commit(const Envelope& first, std::string events);
std::vector<Envelope> decode_commit(const json::object& stored, std::int64_t last_id);

}  // namespace engine::journal

#pragma once

// A reply or a result can have megabytes. Masking and encoding them is done on a worker, ahead of the commit.

#include "journal/turn_log.hpp"

namespace engine::journal {

/// About the size of its largest part. It is always quick.
std::size_t size_of(const Entry& entry);

/// Whether masking its events takes the secrets of the conversation's tool results.
bool has_prose(const Entry& entry);

/// Masks the entry's events, and encodes all of it. `parent_call_id` and `calls` are its log's. Of a call it
/// reads only what never changes, so it is safe on any thread.
EncodedEntry encode(Entry& entry, const security::Redactor& redactor, const security::ResultSecrets& results,
                    const std::string& parent_call_id, std::span<const CallState> calls);

/// The call under which clients see an event from a log with that `parent_call_id`, or "".
std::string parent_call_of(const Event& event, const std::string& parent_call_id);

/// Reads the record that follows `state` in an open turn. A large reply's text and calls are only in its
/// message, and a large request's input may be only in its call.
Record decode_record(std::string_view body, std::int64_t turn, const TurnState& state,
                     brain::Database& database);

}  // namespace engine::journal

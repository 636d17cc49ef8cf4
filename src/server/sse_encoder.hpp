#pragma once

#include "journal/follower.hpp"
#include "server/http.hpp"

namespace engine::server {

/// The Engine's own protocol: each event in its published form, as one server-sent event.
std::string encode_sse(std::span<const Envelope> events, std::string_view task_id);

/// Without a source, the stream is empty.
Response event_stream(ChunkSource source);

}  // namespace engine::server

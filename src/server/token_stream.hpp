#pragma once

#include "server/http.hpp"

namespace engine::server {

/// Has a token's stream end when the token does, with the response's error chunk. The turn goes on. It does
/// nothing to any other response.
void end_stream_with_token(Response& response, const Caller& caller);

}  // namespace engine::server

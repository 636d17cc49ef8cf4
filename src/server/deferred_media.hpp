#pragma once

#include "journal/media_store.hpp"
#include "server/http.hpp"

namespace engine::server {

/// Makes a response that has placeholders for media a stream, which reads one piece at a time as it is sent.
Response with_deferred_media(Response response, std::optional<journal::DeferredMedia> media);

}  // namespace engine::server

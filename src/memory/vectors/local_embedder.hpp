#pragma once

#include "memory/vectors/embedder.hpp"

namespace engine::memory {

/// The built-in encoder. Its failures are `unavailable`, since no text can cause one.
std::shared_ptr<Embedder> make_local_embedder(const EmbeddingSettings& settings);

}  // namespace engine::memory

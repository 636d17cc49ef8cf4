#pragma once

// Of the vectors of a text's words, search needs only the signs, and only those of its content words.

#include <string>
#include <vector>

#include "memory/vectors/embedder.hpp"
#include "memory/vectors/meaning.hpp"

namespace engine::memory {

/// `embedding` is that of `text`.
StoredEmbedding to_stored(std::string_view text, Embedding embedding);
QueryVector to_query_vector(std::string_view text, Embedding embedding, const VectorIndex& index);

}  // namespace engine::memory

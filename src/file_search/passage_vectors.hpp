#pragma once

// The index's vectors. Each is stored under a digest of its text, so an edit or a second worktree sends the
// embedder only the passages that it has not had.

#include <span>

#include "file_search/survey.hpp"
#include "memory/search/evidence.hpp"
#include "memory/vectors/embedding_wire.hpp"

namespace engine::file_search {

struct PassageToEmbed {
  memory::ItemKey key;
  std::string text;
};

/// Drops all vectors if they are of another model, and marks `files` accordingly.
void use_vector_model(Index& index, std::string_view model, std::span<SurveyedFile> files);

/// Up to `count` passages of `files` that have no vector. It marks the files that have none left.
std::vector<PassageToEmbed> passages_to_embed(Index& index, std::span<SurveyedFile> files, std::size_t count);

/// An empty vector leaves its passage to its keywords.
void add_vectors(Index& index, std::span<const PassageToEmbed> passages,
                 std::span<const memory::Vector> vectors);

/// Cosines, highest first. It shortlists by the vectors' signs, and then compares exactly.
memory::Scores find_closest(Index& index, const memory::Vector& query, std::size_t count,
                            const std::function<bool(memory::ItemKey)>& is_wanted);

}  // namespace engine::file_search

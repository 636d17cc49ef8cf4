#pragma once

#include <span>

#include "file_search/survey.hpp"
#include "memory/vectors/embedding_wire.hpp"

namespace engine::file_search {

struct Query {
  std::string text;
  /// The most files.
  std::size_t limit = 0;
  /// Empty for a search by keyword alone.
  memory::Vector meaning;
};

struct FileHit {
  fs::path path;
  /// Best first.
  std::vector<Passage> passages;
};

/// Scores passages by their keywords and their meaning, and orders `files` by their best ones.
std::vector<FileHit> rank(Index& index, std::span<const SurveyedFile> files, const Query& query);

}  // namespace engine::file_search

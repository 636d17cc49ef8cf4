#pragma once

#include "documents/extractor/document.hpp"

namespace engine::documents::extractor {

/// Leaves only the lines that hold `query`, with their neighbours in prose, and adds their count to the
/// summary.
void keep_matches(Document& document, std::string_view query);

struct Window {
  /// Lines are counted from 1 through all pages. A page without text counts as one.
  std::size_t offset = 1;
  std::size_t max_lines = SIZE_MAX;
  std::size_t max_bytes = SIZE_MAX;
};

struct Excerpt {
  std::string text;
  /// 0 at the end.
  std::size_t next_offset = 0;
};

/// At least one line, with each page's lines under its label.
Excerpt cut_excerpt(const Document& document, const Window& window);

}  // namespace engine::documents::extractor

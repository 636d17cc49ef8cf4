#pragma once

// What the readers of all formats share. The program reads one document and exits, so a reader that meets a
// fault ends the process with `refuse`.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "documents/extractor/selection.hpp"

namespace engine::documents::extractor {

inline constexpr std::size_t max_file_bytes = std::size_t{200} << 20U;
inline constexpr std::size_t max_text_bytes = std::size_t{128} << 20U;
inline constexpr std::size_t max_pictures = 5;

struct Page {
  std::string label;
  /// Whole lines.
  std::string text;
};

struct Picture {
  std::string media_type;
  std::string data;
  bool is_base64 = false;
};

struct Document {
  /// Whole sentences.
  std::string summary;
  /// Those that were selected.
  std::vector<Page> pages;
  /// Of the whole document.
  std::size_t page_count = 0;
  /// Its lines are rows, which need no neighbours to be understood.
  bool is_table = false;
  bool has_unshown_pictures = false;
  std::vector<Picture> pictures;
};

/// `reason` is the name of a tool's Reason.
[[noreturn]] void refuse(std::string_view reason, std::string_view explanation);
void check_text_size(std::size_t bytes);

/// Reads standard input, which must be a file.
Document read_pdf(const Selection& selection);
/// Word, Excel or PowerPoint.
Document read_office_file(std::string_view bytes, const Selection& selection);
// These take UTF-8.
Document read_notebook(std::string_view text, const Selection& selection);
Document read_csv(std::string_view text, const Selection& selection);

}  // namespace engine::documents::extractor

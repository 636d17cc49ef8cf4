#pragma once

// documents/ exists to turn PDF, Word, Excel, PowerPoint, CSV and notebook files into text that can be cited.
// They come from anywhere, so only engine-document (extractor/) parses them, and only in the sandbox.

#include <expected>
#include <stop_token>
#include <string>
#include <vector>

#include "base/async.hpp"
#include "sandbox/launch.hpp"
#include "types/message.hpp"

namespace engine::sandbox {
class Sandbox;
}  // namespace engine::sandbox

namespace engine::documents {

/// Whether the name is that of a PDF, a Word, Excel or PowerPoint file, or a notebook.
bool has_document_name(const fs::path& path);

/// A file, or else bytes. The format is found from the content.
struct Source {
  /// Absolute, with no symbolic link in it.
  fs::path path;
  /// What the extractor may reach, as for any program that reads `path`. It can write none of it.
  sandbox::Launch launch;
  std::string bytes;
  /// Tells CSV and notebooks from other text. It may have a `charset`.
  std::string media_type;
};

struct Page {
  /// What to cite, such as `Page 12`, `Slide 3`, `Cell 4 (code)` or `Sheet "Sales"`.
  std::string label;
  /// In a sheet, each line is a row, and each value follows its cell's address.
  std::string text;
};

/// All of the text. The error says why a document is broken, encrypted, too large or of another format.
Async<std::expected<std::vector<Page>, ToolError>> extract(sandbox::Sandbox& sandbox, Source source,
                                                           std::stop_token stop);

struct ExcerptRequest {
  /// A tool's input, with the parameters of `add_selection_parameters`, `offset` and `limit`.
  json::object selection;
  std::size_t max_bytes = 50'000;
  /// If set, this is the limit for a selection that does not fit in `max_bytes`.
  std::size_t preview_bytes = 0;
};

struct Excerpt {
  /// Sentences on the whole document, such as its sheets.
  std::string summary;
  /// Each page is under its label.
  std::string text;
  /// Where the rest of the selection starts, or 0.
  std::int64_t next_offset = 0;
  std::int64_t page_count = 0;
  /// Some pages can be understood only from their pictures.
  bool has_unshown_pictures = false;
  std::vector<MediaBlock> pictures;
};

Async<std::expected<Excerpt, ToolError>> read_excerpt(sandbox::Sandbox& sandbox, Source source,
                                                      ExcerptRequest request, std::stop_token stop);

/// Adds `pages`, `sheet`, `cells`, `query` and `image` to a tool's schema.
void add_selection_parameters(json::object& schema);
/// Whether the input uses any of them.
bool has_selection(const json::object& input);

/// The text, and a last line in brackets that says how to go on.
ToolOutput to_tool_output(std::expected<Excerpt, ToolError> excerpt);

}  // namespace engine::documents

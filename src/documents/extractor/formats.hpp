#pragma once

#include "documents/extractor/document.hpp"

namespace engine::documents::extractor {

/// Reads standard input, which must be a file, with the reader that its content calls for. The name and the
/// media type, either of which may be empty, only tell the formats that are text apart.
Document read_document(std::string_view name, std::string_view media_type, const Selection& selection);

}  // namespace engine::documents::extractor

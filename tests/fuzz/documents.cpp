// The readers of engine-document. That program exits when it refuses a file, so here a refusal is thrown.

#include <zip.h>

#include "base/text.hpp"
#include "documents/extractor/excerpt.hpp"
#include "documents/extractor/strings.hpp"
#include "targets.hpp"

namespace engine::documents::extractor {
namespace {

struct Refusal : std::exception {};

}  // namespace

void refuse(std::string_view reason, std::string_view explanation) {
  fuzz::require(!reason.empty() && !explanation.empty(), "a refusal says why");
  throw Refusal();
}

/// The real limit would take too long to reach.
void check_text_size(std::size_t bytes) {
  if (bytes > (1U << 20U)) {
    throw Refusal();
  }
}

}  // namespace engine::documents::extractor

namespace engine::fuzz {
namespace {

namespace extractor = documents::extractor;

/// A form feed starts each part, whose first line is its name. Changing a real archive would only break it.
std::string zipped(std::string_view input) {
  zip_source_t* memory = zip_source_buffer_create(nullptr, 0, 0, nullptr);
  zip_source_keep(memory);
  zip_t* archive = zip_open_from_source(memory, ZIP_TRUNCATE, nullptr);
  for (const std::string_view part : split(input, '\f')) {
    const std::size_t end = std::min(part.find('\n'), part.size());
    const std::string_view content = trim(part.substr(end));
    const std::string name = "_" + std::string(part.substr(0, end));
    zip_source_t* source = zip_source_buffer(archive, content.data(), content.size(), 0);
    if (const zip_int64_t index = zip_file_add(archive, name.c_str() + (end > 0 ? 1 : 0), source, 0);
        index >= 0) {
      zip_set_file_compression(archive, static_cast<zip_uint64_t>(index), ZIP_CM_STORE, 0);
    } else {
      zip_source_free(source);
    }
  }
  if (zip_close(archive) != 0) {
    zip_discard(archive);
  }
  std::string bytes(2 * input.size() + 200 * split(input, '\f').size(), '\0');
  zip_source_open(memory);
  bytes.resize(std::max<zip_int64_t>(zip_source_read(memory, bytes.data(), bytes.size()), 0));
  zip_source_close(memory);
  zip_source_free(memory);
  return bytes;
}

void check_document(extractor::Document document, bool is_from_utf8) {
  std::size_t visible_bytes = 0;
  const auto count_visible = [](std::string_view text) {
    return text.size() - std::ranges::count(text, '\n');
  };
  for (extractor::Page& page : document.pages) {
    require(!is_from_utf8 || is_valid_utf8(page.text), "valid UTF-8 stays valid");
    visible_bytes += count_visible(page.text);
    page.label.clear();
  }
  for (extractor::Window window{.max_bytes = std::max<std::size_t>(visible_bytes / 4, 1)};
       window.offset > 0;) {
    const extractor::Excerpt excerpt = extractor::cut_excerpt(document, window);
    require(excerpt.next_offset == 0 || excerpt.next_offset > window.offset, "reading on gets further");
    visible_bytes -= count_visible(excerpt.text);
    window.offset = excerpt.next_offset;
  }
  require(visible_bytes == 0, "the excerpts add up to the document");
}

extractor::Document read_any(std::string_view input) {
  if (input.starts_with('\f')) {
    return extractor::read_office_file(zipped(input), {});
  }
  const std::string text = extractor::decode(input, "");
  return text.starts_with('{') ? extractor::read_notebook(text, {}) : extractor::read_csv(text, {});
}

}  // namespace

/// The parts of an Office file, a notebook, or CSV.
void document(std::string_view input) {
  std::optional<extractor::Document> read;
  try {
    read = read_any(input);
  } catch (const extractor::Refusal&) {
    return;
  }
  check_document(std::move(*read), is_valid_utf8(input));
}

}  // namespace engine::fuzz

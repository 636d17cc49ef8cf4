#include "documents/extractor/document.hpp"

#include "sandbox/helper/system.hpp"

namespace engine::documents::extractor {

void refuse(std::string_view reason, std::string_view explanation) {
  sandbox::helper::die(std::string(reason) + ": " + std::string(explanation));
}

void check_text_size(std::size_t bytes) {
  if (bytes > max_text_bytes) {
    refuse("too_large", "the document has more than 128 MiB of text");
  }
}

}  // namespace engine::documents::extractor

#include "tools/page_of.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"

namespace engine::tools {

std::string page_of(std::string_view text, std::size_t offset, std::size_t page_bytes) {
  const std::string_view rest = tail_of(text, text.size() - std::min(offset, text.size()));
  const std::string_view page = head_of(rest, page_bytes);
  if (page.size() == rest.size()) {
    return std::string(page);
  }
  return fmt::format("{}\n[There are {} bytes in all. Read on with offset {}.]", page, text.size(),
                     text.size() - rest.size() + page.size());
}

}  // namespace engine::tools

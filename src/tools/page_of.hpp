#pragma once

#include <string>
#include <string_view>

namespace engine::tools {

/// At most `page_bytes` of `text` from `offset`, cut between code points, and how to read on if there is
/// more.
std::string page_of(std::string_view text, std::size_t offset, std::size_t page_bytes);

}  // namespace engine::tools

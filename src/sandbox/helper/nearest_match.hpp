#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace engine::sandbox::helper {

/// Quotes the lines of `text` that are most like `wanted`, and names the characters by which they differ, if
/// those are hard to see. Nothing if no part is like it. It takes linear time.
std::optional<std::string> describe_nearest_match(std::string_view text, std::string_view wanted);

}  // namespace engine::sandbox::helper

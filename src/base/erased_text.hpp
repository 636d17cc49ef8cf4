#pragma once

// The mark that stands where text was forgotten. The sandbox's helper uses this too, so it is only a header.

#include <string_view>

namespace engine {

inline constexpr std::string_view erased_text = "[forgotten]";

/// Why a write that adds the mark to a file is refused.
inline constexpr std::string_view erased_text_refusal =
    "[forgotten] marks text that was erased from this conversation, and writing it would damage the file; "
    "read the file again for what it really holds";

inline std::size_t count_erased_marks(std::string_view text) {
  std::size_t count = 0;
  for (auto found = text.find(erased_text); found != std::string_view::npos;
       found = text.find(erased_text, found + 1)) {
    ++count;
  }
  return count;
}

}  // namespace engine

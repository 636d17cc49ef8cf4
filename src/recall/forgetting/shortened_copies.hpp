#pragma once

#include <string_view>

namespace engine::recall {

/// Stands in a note's or a request's copy where its middle is left out.
inline constexpr std::string_view left_out_middle = "\n[...]\n";

inline bool is_copy_of(std::string_view copy, std::string_view whole) {
  const std::size_t cut = copy.find(left_out_middle);
  return copy == whole || (cut != std::string_view::npos && whole.starts_with(copy.substr(0, cut)) &&
                           whole.ends_with(copy.substr(cut + left_out_middle.size())));
}

}  // namespace engine::recall

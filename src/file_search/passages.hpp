#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace engine::file_search {

inline constexpr std::size_t max_passage_bytes = 1000;

/// A piece of a file that is ranked and shown as a whole.
struct Passage {
  /// Such as "lines 4-9" or "page 12".
  std::string place;
  std::string text;
};

/// Cuts UTF-8 text into passages, at blank lines where it can. Each is placed by its lines.
std::vector<Passage> passages_of(std::string_view text);

/// `text` followed by the parts of its names in mixed case, so that "parse config" finds `parseConfig`.
std::string with_name_parts(std::string_view text);

}  // namespace engine::file_search

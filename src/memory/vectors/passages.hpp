#pragma once

// One vector can stand for a few sentences, so a longer text is embedded a passage at a time.

#include <string_view>

namespace engine::memory {

inline constexpr std::size_t max_passage_bytes = 500;

/// All of a short text. Of a longer one, the start as far as the end of a paragraph, a sentence or a word.
/// It reads no further than the byte after `max_passage_bytes`.
std::string_view first_passage_of(std::string_view text);

}  // namespace engine::memory

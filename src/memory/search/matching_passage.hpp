#pragma once

#include <optional>
#include <string_view>

#include "memory/search/ranker.hpp"

namespace engine::memory {

/// The passage of a hit's text that matches best, by its keywords and its meaning. Nothing if the text is one
/// passage.
std::optional<Passage> matching_passage(std::string_view text, const Candidate& hit,
                                        const Evidence& evidence);

}  // namespace engine::memory

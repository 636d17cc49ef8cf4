#pragma once

// The score is fitted on questions, whose answers share words with them and sit in a conversation on the same
// subject. What bears on a request is often one short remark that shares no word with it, as "I'm vegetarian"
// is for "suggest a steakhouse". So some places in the order go to the best hits by the request score.

#include <vector>

#include "memory/search/ranker.hpp"

namespace engine::memory {

/// `ranked` is best first, and so is the result: a hit that moves up takes the score of the place.
void keep_places_for_requests(std::vector<Candidate>& ranked);

}  // namespace engine::memory

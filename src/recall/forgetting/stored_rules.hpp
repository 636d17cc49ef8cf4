#pragma once

// A stored permission rule may quote a command, and so hold what is forgotten. A rule with a part cut out
// would mean something else, so it either goes whole or stays.

#include "recall/forgetting/brain_erasure.hpp"

namespace engine::recall {

/// Revokes each `allow` rule that repeats the target, if an answer stored it in a task that had the target in
/// view. The person is then asked again. Any other rule that repeats it is listed as left: one that restricts
/// must not lapse unasked, and one that no record ties to the target may only share its words.
///
/// `exposures` has, by task, the exposure of a later reply.
void plan_stored_rules(brain::Database& database, const std::map<std::int64_t, Exposure>& exposures,
                       BrainErasure& erasure);

}  // namespace engine::recall

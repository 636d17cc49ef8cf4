#pragma once

#include "recall/corrections/follow_up.hpp"

namespace engine::recall {

/// Carries a rewording over to the other items that came from the item's messages, or from the replies that
/// wrote it. The texts are compared on a worker, and one commit then makes all the changes.
Async<> follow_relatives(memory::Memory& memory, brain::Database& database, FollowUp& work,
                         Correction& result);

}  // namespace engine::recall

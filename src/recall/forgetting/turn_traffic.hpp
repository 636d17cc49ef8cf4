#pragma once

// The second half of censoring a task: its events and the records of its open turn. Each loses what the
// message that it belongs to has lost.

#include "recall/forgetting/conversation.hpp"

namespace engine::recall {

/// Also adds the outputs that sub-agents saved to `conversation`.
void censor_events(journal::ErasureDraft& draft, std::int64_t task, const journal::TaskOutline& outline,
                   const Target& target, CensoredConversation& conversation, TaskChanges& changes);

void censor_records(journal::ErasureDraft& draft, std::int64_t task, const journal::TaskOutline& outline,
                    const Target& target, const CensoredConversation& conversation);

}  // namespace engine::recall

#pragma once

// Whether an item stands follows from the state of the messages that it came from. These only read, so they
// can also tell on a worker what a change would do.

#include <functional>
#include <string>
#include <vector>

#include "memory/forgetting.hpp"

namespace engine::memory {

enum class MessageState { kept, set_aside, forgotten };
using MessageStates = std::function<MessageState(const std::string& message_id)>;

MessageState stored_state_of(brain::Database& database, const std::string& message_id);

/// An episode needs all of its sources, and any other item one of them.
bool has_forgotten_sources(brain::Database& database, ItemKey key, const MessageStates& state_of);
/// Whether it lacks its sources once those that are set aside do not count, or has an origin set aside.
bool belongs_aside(brain::Database& database, ItemKey key, const MessageStates& state_of);

struct AffectedItems {
  std::vector<AffectedItem> hidden;
  std::vector<AffectedItem> shown;
};

/// What `Forgetting::set_aside` and `Forgetting::bring_back` would do with these ids of messages.
AffectedItems affected_by(brain::Database& database, const std::vector<std::string>& to_set_aside,
                          const std::vector<std::string>& to_bring_back);

}  // namespace engine::memory

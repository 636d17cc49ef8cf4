#pragma once

// What a message did to memory besides being an item's source, so that setting it aside can take that back.

#include <functional>

#include "memory/knowledge.hpp"

namespace engine::memory {

/// Runs `write`. The sources of the items that it makes do not count while this reply is set aside.
void write_for(brain::Database& database, std::string_view reply_id, const std::function<void()>& write);

/// Call it once the fact has been closed because of this message.
void note_ending(brain::Database& database, std::string_view fact_id, std::string_view message_id);
/// For a message that has just been set aside or brought back: reopens or closes the facts that it ended.
void follow_endings(brain::Database& database, Knowledge& knowledge, std::string_view message_id);

}  // namespace engine::memory

#pragma once

// What a message's own words say of its need for memory.

#include <string_view>

namespace engine::recall {

/// Whether it only greets, thanks or agrees. Memory is full of such messages, and none of them is of use.
bool is_small_talk(std::string_view message);

/// Whether it may take its subject from the reply before it, as "is it open on Sundays?" does.
bool may_follow_up(std::string_view message);

}  // namespace engine::recall

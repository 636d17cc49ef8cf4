#pragma once

// Format 10 stored a commit as server-sent events. A live brain is migrated, but the copy that is kept for
// going back to that release must stay in its format when something is erased from it.

#include <span>

#include "types/event.hpp"

namespace engine::journal {

std::vector<Envelope> decode_frames(std::string_view frames, std::int64_t last_id);
std::string encode_frames(std::span<const Envelope> commit, std::string_view task_id);

}  // namespace engine::journal

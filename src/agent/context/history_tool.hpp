#pragma once

#include <memory>

#include "journal/turn_log.hpp"
#include "tools/tool.hpp"

namespace engine::agent {

/// Lets the model read again, `page_bytes` at a time, what compaction has taken from its view of this
/// conversation.
std::shared_ptr<tools::Tool> make_history_tool(journal::Journal& journal, journal::TurnLog& log,
                                               std::size_t page_bytes);

}  // namespace engine::agent

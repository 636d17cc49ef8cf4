#pragma once

#include <optional>
#include <string>

#include "agent/agent_settings.hpp"
#include "journal/journal.hpp"

namespace engine::agent {

inline constexpr std::string_view time_source = "time";

/// Tells the model that a message is sent now, in the zone `given`, or else the task's, or else the Engine's.
/// It rides on the message, so that the system prompt never changes.
ContextBlock time_of_sending(journal::Journal& journal, const AgentSettings& settings,
                             std::optional<std::int64_t> task,
                             const std::optional<std::string>& given = std::nullopt);

}  // namespace engine::agent

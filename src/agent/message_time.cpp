#include "agent/message_time.hpp"

#include <fmt/format.h>

#include "base/time_zone.hpp"

namespace engine::agent {

ContextBlock time_of_sending(journal::Journal& journal, const AgentSettings& settings,
                             std::optional<std::int64_t> task, const std::optional<std::string>& given) {
  const std::optional<std::string> zone = !given && task ? journal.tasks.timezone(*task) : given;
  return {std::string(time_source),
          fmt::format("[Sent {}]", local_time_of(journal.clock.now(), zone.value_or(settings.timezone)))};
}

}  // namespace engine::agent

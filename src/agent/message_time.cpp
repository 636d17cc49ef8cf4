#include "agent/message_time.hpp"

#include <fmt/format.h>

#include "base/time_zone.hpp"

namespace engine {

ContextBlock time_of_sending(const AgentServices& services, std::optional<std::int64_t> task,
                             const std::optional<std::string>& given) {
  Journal& journal = services.journal;
  const std::optional<std::string> zone = !given && task ? journal.tasks.timezone(*task) : given;
  return {std::string(time_source),
          fmt::format("[Sent {}]",
                      local_time_of(journal.clock.now(), zone.value_or(services.settings.timezone)))};
}

}  // namespace engine

#pragma once

#include "journal/task_store.hpp"
#include "replay/recording.hpp"

namespace engine::replay {

/// What a person should know about a recording, in sentences.
using Notes = std::vector<std::string>;

/// The ended turns on the task's current branch, unmasked.
std::vector<RecordedTurn> read_turns(brain::Database& database, const journal::Task& task, Notes& notes);

/// Visits each call of the replies and of their sub-agents. The replies may be const.
void for_each_call(auto& replies, const auto& visit) {
  for (auto& reply : replies) {
    for (auto& call : reply.tool_calls) {
      visit(call);
    }
    for (auto& sub_agent : reply.sub_agents) {
      for_each_call(sub_agent.replies, visit);
    }
  }
}

/// What the message tells the model on behalf of hooks, checks and the loop.
std::vector<std::string> told_by(const Message& message);

}  // namespace engine::replay

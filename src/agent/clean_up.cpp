#include "agent/clean_up.hpp"

#include "journal/hidden_tasks.hpp"
#include "journal/past_steps.hpp"

namespace engine::agent {

Async<> retire_sub_agents(journal::Journal& journal, std::int64_t task) {
  constexpr std::size_t max_left_to_the_end = 16;
  journal::PastSteps steps(journal.brain.database());
  const std::vector<std::int64_t> messages = steps.messages_of_sub_agents(task);
  if (messages.size() > max_left_to_the_end) {
    const auto lock = co_await journal.rewrites.lock();
    co_await journal::write_in_slices(journal.brain, messages,
                                      [&](std::int64_t message) { steps.take_message(message); });
  }
}

Async<> drop_records(journal::Journal& journal, std::int64_t turn) {
  do {
    co_await yield_to_loop();
  } while (journal.turns.drop_some_records(turn));
}

}  // namespace engine::agent

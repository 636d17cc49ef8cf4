#pragma once

// A turn's records go when it ends. The little that a recording needs of them, and the messages do not say,
// is kept here for as long as the task. A turn that only talks and runs local tools keeps nothing.

#include <string>
#include <vector>

#include "base/json.hpp"
#include "brain/database.hpp"

namespace engine::journal {

/// The subject of a step is a call's id unless it says otherwise. The names are stored.
enum class StepKind {
  /// The answer to a request for permission.
  approval,
  /// A host that a command tried to reach.
  host,
  /// A page that was to be fetched.
  fetch,
  /// What hooks and people added to a result, or that a hook replaced it.
  notes,
  /// What an `http` hook answered. It has no subject.
  http_hook,
  /// How a reply ended, if not in the usual way. The subject is its id.
  reply_end,
  /// The same for a turn. It has no subject.
  turn_end,
  /// A message of a sub-agent. The subject is the id of its task.
  message,
  /// The agent, the folders and the `memory` that the task had up to this turn. It has no subject, and a
  /// trigger writes it.
  settings,
};
BOOST_DESCRIBE_ENUM(StepKind, approval, host, fetch, notes, http_hook, reply_end, turn_end, message, settings)

struct PastStep {
  std::string turn_id;
  std::string subject;
  StepKind kind = StepKind::approval;
  /// Empty once an erasure has taken it.
  json::object body;
};

class PastSteps {
 public:
  explicit PastSteps(brain::Database& database) : database_(database) {}

  /// `task` is that of the root turn.
  void add(std::int64_t task, const PastStep& step);
  /// The keys of those that have yet to be taken, oldest first.
  std::vector<std::int64_t> messages_of_sub_agents(std::int64_t task);
  /// Makes a step of a message of a sub-agent that has ended, and deletes the message.
  void take_message(std::int64_t message);
  /// Oldest first.
  std::vector<PastStep> of_task(std::int64_t task);

  /// The keys of the steps that may hold what a person, a model or a tool wrote.
  std::vector<std::int64_t> keys_with_text(std::int64_t task);
  void erase_text(std::int64_t key);

 private:
  brain::Database& database_;
};

}  // namespace engine::journal

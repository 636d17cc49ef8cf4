#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "journal/message_store.hpp"
#include "learning/backlog.hpp"
#include "memory/memory.hpp"

namespace engine::learning {

struct Step {
  enum class Kind { user, assistant, call, failure, feedback };
  BOOST_DESCRIBE_NESTED_ENUM(Kind, user, assistant, call, failure, feedback)

  Kind kind = Kind::user;
  /// The message or feedback that it counts as.
  std::string source_id;
  Time at;
  std::string text;
  /// Of feedback: its signal, and the start of the message that it is about.
  std::string signal;
  std::string about;

  [[nodiscard]] bool is_from_user() const { return kind == Kind::user || kind == Kind::feedback; }
};

/// As much of a task as the model reads at once. It holds no system text, no recalled text and no output of a
/// call that succeeded, and its secrets are masked.
struct TrajectoryPart {
  std::string task_id;
  std::vector<Step> steps;
  /// What it covers, including what gave no step.
  std::vector<ReachedMessage> messages;
  std::vector<Feedback> feedback;
  /// By the id of a message that has feedback, the ids of the recalled facts that it states.
  std::map<std::string, std::set<std::string>> stated_facts;
  /// The scope of the task, to which all that is learned from it goes.
  std::string scope;
};

/// Fills about `bytes` with the first of `messages`, and then with feedback. Text counts only if memory holds
/// it as an episode, which leaves out what was forgotten or replaced.
TrajectoryPart make_part(std::string task_id, const std::vector<journal::StoredMessage>& messages,
                         const std::vector<Feedback>& feedback, std::size_t bytes, memory::Memory& memory,
                         const security::Redactor& redactor);

/// The message that the model gets.
std::string describe(const TrajectoryPart& part, const std::vector<memory::Fact>& known,
                     const std::vector<memory::SoulChange>& profile);

}  // namespace engine::learning

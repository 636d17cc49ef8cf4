#pragma once

#include <optional>
#include <string>
#include <vector>

#include "brain/database.hpp"

namespace engine::rewind {

/// How a task stood before a rewind.
struct StoredRewind {
  /// The rewind's own.
  std::int64_t checkpoint = 0;
  std::optional<std::int64_t> leaf;
  /// On any branch.
  std::int64_t last_message = 0;
  /// The ids of the messages that memory had set aside, sorted.
  std::vector<std::string> set_aside;
  /// The first message whose effects it took back.
  std::int64_t first_message = 0;
};

struct IrreversibleCall {
  std::string id;
  std::string tool;
};

/// The tables of rewinds and of the effects that they cannot take back. A task's rows go with the task.
class RewindStore {
 public:
  explicit RewindStore(brain::Database& database) : database_(database) {}

  void add(std::int64_t task, std::string_view id, const StoredRewind& rewind);
  std::optional<StoredRewind> find(std::int64_t task, std::string_view id);
  /// Whether the last rewind before `later_message` was sent took back the effects of `message`.
  bool was_rewound_before(std::int64_t task, std::int64_t message, std::int64_t later_message);

  /// `message` is the task's newest. A call that runs again after a restart is noted once.
  void note_call(std::int64_t task, std::int64_t message, const IrreversibleCall& call);
  /// Oldest first.
  std::vector<IrreversibleCall> calls_from(std::int64_t task, std::int64_t message);

  /// Gives the calls of one of the source's messages to its copy in the fork.
  void copy_to_fork(std::int64_t source, std::int64_t message, std::int64_t fork, std::int64_t copy);

 private:
  brain::Database& database_;
};

}  // namespace engine::rewind

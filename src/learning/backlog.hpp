#pragma once

#include <optional>
#include <string>
#include <vector>

#include "brain/database.hpp"

namespace engine::learning {

struct Feedback {
  std::string id;
  /// What it is about.
  std::string message_id;
  /// "correction", "gotcha" or "reinforcement".
  std::string signal;
  std::string comment;
  Time given_at;
};

/// A message that a batch has read or skipped.
struct ReachedMessage {
  std::int64_t key = 0;
  std::string id;
  /// It was withdrawn, so it is still to be read if it is brought back.
  bool is_skipped = false;
};

struct ReadingProgress {
  /// The key of the last message that has been read.
  std::int64_t learned_to = 0;
  /// How many times the task has been marked unread.
  std::int64_t changes = 0;
  int failures = 0;
};

/// What the Learning Centre has yet to read. A task's rows go with the task.
class Backlog {
 public:
  explicit Backlog(brain::Database& database) : database_(database) {}

  void mark_unread(std::int64_t task, Time now);
  void add_feedback(std::int64_t task, const Feedback& feedback);

  [[nodiscard]] std::optional<Time> waiting_since() const;
  /// The longest waiting first.
  [[nodiscard]] std::vector<std::int64_t> waiting_tasks() const;
  /// Nothing if the task has been deleted.
  [[nodiscard]] std::optional<ReadingProgress> progress(std::int64_t task) const;
  /// Returns the oldest 20 at most.
  [[nodiscard]] std::vector<Feedback> feedback(std::int64_t task) const;
  /// The ids of the messages that were withdrawn when a batch came to them and no longer are, oldest first.
  [[nodiscard]] std::vector<std::string> restored_messages(std::int64_t task, std::size_t limit) const;

  void advance(std::int64_t task, const std::vector<ReachedMessage>& reached,
               const std::vector<Feedback>& used);
  /// Marks the task as read, unless it has changed since `seen`.
  void finish(std::int64_t task, const ReadingProgress& seen);
  /// Moves the task to the back of the queue. The failure `counts` against it if its content may be the
  /// cause.
  void postpone(std::int64_t task, Time now, bool counts);

 private:
  brain::Database& database_;
};

}  // namespace engine::learning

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

/// A message that a batch has come to.
struct ReachedMessage {
  std::int64_t key = 0;
  std::string id;
  /// It was withdrawn, so it is still to be read if it is brought back.
  bool is_passed_over = false;
};

struct ReadingProgress {
  /// The key of the last message that has been read.
  std::int64_t learned_to = 0;
  std::int64_t news = 0;
  int failures = 0;
};

/// What the Learning Centre has yet to read. A task's rows go with the task.
class Backlog {
 public:
  explicit Backlog(brain::Database& database) : database_(database) {}

  void note_news(std::int64_t task, Time now);
  void add_feedback(std::int64_t task, const Feedback& feedback);

  [[nodiscard]] std::optional<Time> waiting_since() const;
  /// The longest waiting first.
  [[nodiscard]] std::vector<std::int64_t> waiting_tasks() const;
  /// Nothing if the task has been deleted.
  [[nodiscard]] std::optional<ReadingProgress> progress(std::int64_t task) const;
  /// The oldest few.
  [[nodiscard]] std::vector<Feedback> feedback(std::int64_t task) const;
  /// The ids of the messages that were withdrawn when a batch came to them, oldest first.
  [[nodiscard]] std::vector<std::string> passed_over(std::int64_t task) const;

  void advance(std::int64_t task, const std::vector<ReachedMessage>& reached,
               const std::vector<Feedback>& used);
  /// Does nothing if there has been news since `seen`.
  void finish(std::int64_t task, const ReadingProgress& seen);
  /// Sends the task to the back. `counts` is whether its content may be to blame.
  void postpone(std::int64_t task, Time now, bool counts);

 private:
  brain::Database& database_;
};

}  // namespace engine::learning

#pragma once

// learning/ exists so that memory improves without slowing a turn down. It reads finished turns in background
// batches, and stores only the lessons that the conversation supports.

#include <string>

#include "agent/extension.hpp"
#include "journal/journal.hpp"
#include "learning/backlog.hpp"
#include "learning/lessons.hpp"
#include "llm/model_client.hpp"
#include "memory/memory.hpp"

namespace engine::learning {

/// Turns what is new in the tasks' trajectories into summaries, facts, people, rules and soul changes, with
/// the light model. What a part teaches is committed together with the mark that it has been read, so a batch
/// can be killed or repeated at any point.
class LearningCentre : public agent::Extension {
 public:
  LearningCentre(journal::Journal& journal, memory::Memory& memory, llm::ModelClient& model_client,
                 EventSink& sink, Duration interval);
  LearningCentre(const LearningCentre&) = delete;
  LearningCentre& operator=(const LearningCentre&) = delete;

  /// Runs a batch whenever something has waited for the interval. It sets no timer while nothing waits.
  Async<> run(std::stop_token stop);
  /// Runs a batch now, or after the one under way, and reports what it learned.
  Async<json::object> run_batch();
  /// Whether `run` is in a batch.
  [[nodiscard]] bool is_busy() const { return is_busy_; }

  void on_close(agent::Turn& turn) override;
  /// An undo brings messages back.
  void on_rewind(const journal::Task& task) override { mark_unread(task.key); }
  /// A fork may have inherited the deleted task's unread messages.
  void on_deleted(const journal::Task& /*task*/) override { backlog_changed_.notify_all(); }

  /// Returns its id. Without a `message_id` it is about the task's last message. Returns nothing,
  /// and keeps nothing, if the task has storing turned off.
  Result<std::optional<std::string>> add_feedback(const std::string& task_id, Feedback feedback);

 private:
  void mark_unread(std::int64_t task);
  Async<Result<>> try_task(std::int64_t task, Tally& tally);
  Async<Result<>> learn_task(std::int64_t task, Tally& tally);
  Async<TrajectoryPart> read_part(std::int64_t task, std::int64_t after, std::size_t bytes);
  std::vector<journal::StoredMessage> restored_messages(std::int64_t task);
  Async<Result<json::object>> ask_model(const TrajectoryPart& part, std::size_t bytes);
  Async<std::vector<memory::Fact>> known_facts(const TrajectoryPart& part, std::size_t bytes);
  void commit(std::int64_t task, const TrajectoryPart& part, const json::object& lessons, Tally& tally);

  journal::Journal& journal_;
  memory::Memory& memory_;
  llm::ModelClient& model_client_;
  EventSink& sink_;
  Duration interval_;
  Backlog backlog_;
  Signal backlog_changed_;
  AsyncMutex batches_;
  Time last_batch_;
  bool is_busy_ = false;
};

}  // namespace engine::learning

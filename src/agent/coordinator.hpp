#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agent/ending.hpp"
#include "agent/intake.hpp"
#include "agent/turn.hpp"
#include "base/task_group.hpp"
#include "journal/follower.hpp"

namespace engine::agent {

BOOST_DEFINE_ENUM_CLASS(TaskStatus, idle, running, waiting)

struct ReplayRequest {
  /// Empty for the most recently active task.
  std::optional<std::string> task_id;
  /// Events with higher ids are sent.
  std::int64_t cursor = 0;
  /// The cursor is the id of an event that the client saw, so a gap after it is an error.
  bool is_exact = false;
};

struct ModelContext {
  llm::ModelRequest request;
  ModelFacts model;
  /// The size of the request: the provider's last count, and an estimate for what has come since.
  std::int64_t tokens = 0;
};

/// Owns the running turns, one at most for each task, and is the entry point for all operations on them.
/// Any member may throw StorageError.
class Coordinator {
 public:
  Coordinator(Executor executor, const AgentSettings& settings, journal::Journal& journal,
              const Intake& intake, Loop& loop, const tools::ToolRegistry& registry)
      : background_(std::move(executor)),
        settings_(settings),
        journal_(journal),
        intake_(intake),
        loop_(loop),
        registry_(registry) {}

  /// Resumes the turns that an earlier process left open.
  void resume_open_turns();

  /// Starts a turn and follows it. A request that repeats an earlier one follows that turn instead. A turn
  /// whose AG-UI client has left is cancelled to make way.
  Async<Result<journal::Follower>> execute(TurnRequest request);
  /// Empty if there is no turn to follow.
  Result<std::optional<journal::Follower>> replay(const ReplayRequest& request);
  /// Returns once the turn has ended, and says whether there was one.
  Async<Result<bool>> cancel(std::string task_id);
  /// Queues a message for the running turn, which gets it after its current tool round. Returns the message's
  /// id.
  Async<Result<std::string>> steer(std::string task_id, std::string message, std::string message_id);
  /// Returns the id of the request that was answered. With `request_id`, answering again is harmless.
  Async<Result<std::string>> respond(std::string task_id, std::optional<std::string> request_id,
                                     Answer answer);

  /// Keeps an idle task from starting a turn, and has it count as running, until the result is destroyed.
  Result<std::shared_ptr<void>> hold(const std::string& task_id);

  /// What the task's model is sent at this point. It changes nothing.
  Async<Result<ModelContext>> context_of(std::string task_id);

  [[nodiscard]] TaskStatus status_of(const std::string& task_id) const;
  /// By id, the status of each task that is not idle.
  [[nodiscard]] std::map<std::string, TaskStatus> active_tasks() const;
  [[nodiscard]] const PendingRequest* pending_request_of(const std::string& task_id) const;
  /// Null unless the task has a turn that runs or waits.
  [[nodiscard]] const journal::TurnState* state_of(const std::string& task_id) const;
  /// Oldest first.
  [[nodiscard]] std::vector<PendingRequest> pending_requests() const;
  /// Running or waiting.
  [[nodiscard]] std::size_t open_turns() const { return turns_.size(); }
  /// Whether some turn does more than wait for an answer that it could also get after a restart.
  [[nodiscard]] bool is_busy() const;

  /// Refuses new turns, and gives the running ones until `limit` to end or to come to wait for a person. Then
  /// it ends every stream. What is unfinished stays open in the journal.
  Async<> drain(Duration limit);

 private:
  [[nodiscard]] Turn* running_turn(const std::string& task_id) const;
  [[nodiscard]] Result<> check_idle(const std::string& task_id) const;
  [[nodiscard]] Result<> check_free(const std::string& task_id) const;
  Async<> stop_jobs_in_lost_roots(const TurnRequest& request);
  Result<journal::Follower> start_or_follow(const TurnRequest& request);
  Result<std::optional<journal::StoredTurn>> repeated_turn(const journal::Task& task,
                                                           const TurnRequest& request);
  Result<journal::Follower> follow(const journal::Task& task, const journal::StoredTurn& turn,
                                   std::int64_t cursor);
  bool close_stranded_turn(const journal::Task& task, Outcome outcome);
  Turn& add_turn(std::unique_ptr<journal::TurnLog> log);
  Async<> run_in_batches(std::vector<Turn*> turns);
  Async<> run_to_end(Turn& turn);
  void expire_events();

  TaskGroup background_;
  const AgentSettings& settings_;
  journal::Journal& journal_;
  const Intake& intake_;
  Loop& loop_;
  const tools::ToolRegistry& registry_;
  std::map<std::string, std::unique_ptr<Turn>> turns_;
  std::set<std::string> held_;
  Signal released_;
  bool draining_ = false;
};

}  // namespace engine::agent

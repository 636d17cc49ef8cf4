#pragma once

// service/ exists so that every front end reaches turns and tasks through one typed interface. A route or a
// protocol translates its requests into these calls, and the typed events that come back into its own form.

#include "agent/coordinator.hpp"
#include "attachments/attachments.hpp"
#include "journal/transcript.hpp"
#include "permissions/policy.hpp"
#include "recall/forgetting/eraser.hpp"
#include "rewind/rewinder.hpp"
#include "vault/vault.hpp"

namespace engine::service {

class Chats;

struct TaskSummary {
  journal::Task task;
  /// As a client sees them.
  journal::Labels labels;
  agent::TaskStatus status = agent::TaskStatus::idle;
  std::optional<PendingRequest> pending;
};

struct TaskList {
  /// The most recently active comes first.
  std::vector<TaskSummary> tasks;
  std::optional<std::int64_t> next_cursor;
};

struct TaskDetail {
  TaskSummary summary;
  journal::TranscriptPage transcript;
};

struct Paging {
  std::optional<std::int64_t> limit;
  std::optional<std::int64_t> cursor;
};

/// See journal::TaskFilter.
struct TaskQuery {
  std::string text;
  std::optional<agent::TaskStatus> status;
  std::map<std::string, std::string> metadata;
};

/// Whether an answer to a `secret` request gives no value.
bool declines_secret(const Answer& answer);

/// Any member may throw StorageError. Those that concern a turn are documented in Coordinator.
class Service {
 public:
  Service(agent::Coordinator& coordinator, const agent::Intake& intake, attachments::Attachments& attachments,
          journal::Journal& journal, recall::Eraser& eraser, rewind::Rewinder& rewinder,
          permissions::Policy& policy, vault::Vault& vault)
      : coordinator_(coordinator),
        intake_(intake),
        attachments_(attachments),
        journal_(journal),
        eraser_(eraser),
        rewinder_(rewinder),
        policy_(policy),
        vault_(vault) {}

  Async<Result<journal::Follower>> start(agent::TurnRequest request);
  Result<std::optional<journal::Follower>> follow(const agent::ReplayRequest& request) {
    return coordinator_.replay(request);
  }
  Async<Result<bool>> cancel(std::string task_id) { return coordinator_.cancel(std::move(task_id)); }
  Async<Result<std::string>> steer(std::string task_id, std::string message, std::string message_id) {
    return coordinator_.steer(std::move(task_id), std::move(message), std::move(message_id));
  }
  /// The answer to a `secret` request goes to the vault, and the turn learns only whether there was one.
  Async<Result<std::string>> respond(std::string task_id, std::optional<std::string> request_id,
                                     Answer answer);
  [[nodiscard]] std::vector<PendingRequest> pending_requests() const {
    return coordinator_.pending_requests();
  }
  /// Valid until the caller next waits or changes the task.
  [[nodiscard]] const PendingRequest* pending_request_of(const std::string& task_id) const {
    return coordinator_.pending_request_of(task_id);
  }

  Async<TaskList> list_tasks(TaskQuery query, Paging paging, std::stop_token stop);
  /// With `branch`, the conversation is the newest one that holds that message.
  Async<Result<TaskDetail>> read_task(std::string task_id, Paging paging,
                                      std::optional<std::string> branch = {});
  Async<Result<TaskSummary>> relabel(std::string task_id, journal::LabelChange change);
  Async<Result<TaskSummary>> fork(std::string task_id, std::optional<std::string> message_id,
                                  std::string new_task_id);
  Async<Result<agent::ModelContext>> context_of(std::string task_id);
  Async<Result<rewind::RewindReport>> rewind(rewind::RewindRequest request) {
    return rewinder_.rewind(std::move(request));
  }
  Async<Result<recall::Changes>> erase(std::string task_id, bool is_dry_run) {
    return eraser_.delete_task(coordinator_, std::move(task_id), is_dry_run);
  }

  std::vector<permissions::StoredRule> stored_rules() { return policy_.stored_rules().all(); }
  /// Without a task, it holds for all.
  Result<permissions::StoredRule> store_rule(permissions::Effect effect, std::string_view rule,
                                             const std::optional<std::string>& task_id);
  Result<> revoke_rule(std::string_view id);

  /// For protocols whose clients send the whole conversation each time.
  Chats chats();

  std::optional<journal::Task> find_task(const std::string& task_id) { return journal_.tasks.find(task_id); }
  std::optional<journal::StoredTurn> latest_turn(const std::string& task_id);
  std::optional<journal::StoredTurn> latest_turn_by_key_holder(const journal::Task& task) {
    return journal_.turns.latest_by_key_holder(task.key);
  }
  /// Whether a turn could start with these settings, as things stand.
  Result<> check_turn(const agent::TurnRequest& request) {
    TRY(intake_.accept(request, find_task(request.task_id)));
    return {};
  }
  /// Whether the model that `request` would get takes the media.
  Result<> check_media(const MediaBlock& media, const agent::TurnRequest& request) {
    return intake_.check_media(media, request);
  }

 private:
  Async<TaskSummary> summary_of(journal::Task task);

  agent::Coordinator& coordinator_;
  const agent::Intake& intake_;
  attachments::Attachments& attachments_;
  journal::Journal& journal_;
  recall::Eraser& eraser_;
  rewind::Rewinder& rewinder_;
  permissions::Policy& policy_;
  vault::Vault& vault_;
};

}  // namespace engine::service

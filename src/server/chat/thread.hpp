#pragma once

#include "server/chat/input.hpp"
#include "service/service.hpp"

namespace engine::server::chat {

/// What a request means if the task already has its last message.
enum class Repeat {
  /// It is a retry, and gets the same turn again.
  reconnects,
  /// It asks for a new reply if the end of the last one was delivered, and is a retry otherwise.
  may_regenerate,
  /// The same, unless it repeats the edit that made the message.
  edits,
  /// The client says that it wants a new reply. It also gets one if the turn was cancelled, or waits at a
  /// request that was delivered. Otherwise it may be an application's retry after a lost connection.
  regenerates,
};

struct FollowedTurn {
  journal::StoredTurn turn;
  /// It begins at the turn's first event.
  journal::Follower follower;
};

/// Applies one request of a chat client to its task, within what the caller may do.
class Thread {
 public:
  Thread(service::Service& service, Caller caller, Input input)
      : service_(service), chats_(service.chats()), caller_(std::move(caller)), input_(std::move(input)) {}

  [[nodiscard]] const std::string& id() const { return input_.settings.task_id; }
  [[nodiscard]] const Input& input() const { return input_; }

  /// Starts the turn of the user's last message, or finds it. The input must end with such a message.
  Async<Result<FollowedTurn>> submit(Repeat repeat, bool replaces_waiting_turn);
  /// Gives the running turn the user's last message, unless the task has it.
  Async<Result<>> steer();
  Async<Result<>> respond(const PendingRequest& pending, Answer answer);
  /// `has_answered` says that the request answers one of the turn's, which entitles it to the turn.
  Result<FollowedTurn> follow(journal::StoredTurn turn, bool has_answered);

  /// The answer that gives the result of one of the application's tools.
  [[nodiscard]] Answer result_of(Content content) const;

 private:
  Async<bool> wants_new_reply(const service::RepeatedMessage& message, Repeat repeat);
  [[nodiscard]] Content joined(std::size_t first) const;
  Result<agent::TurnRequest> request_for(const service::NewMessages& added);
  Result<agent::TurnRequest> request_for(const service::RepeatedMessage& message);
  /// Starts the first turn of a task, which gets `earlier` as its conversation so far.
  Async<Result<journal::Follower>> start_after(std::span<const service::ChatMessage> earlier,
                                               agent::TurnRequest request);
  [[nodiscard]] Content without_unsupported_media(Content content, const agent::TurnRequest& request) const;
  Result<FollowedTurn> follow_from_start(journal::StoredTurn turn);

  service::Service& service_;
  service::Chats chats_;
  Caller caller_;
  Input input_;
};

}  // namespace engine::server::chat

#pragma once

// What the protocols of chat clients need of a task: how a client's conversation relates to it, and what such
// clients have been sent.

#include <set>
#include <span>

#include "agent/coordinator.hpp"
#include "journal/media_store.hpp"
#include "service/reconciler.hpp"

namespace engine::service {

/// A client's name for the message of a turn. See ChatMessage.
struct ChatAlias {
  std::string key;
  std::string digest;
};

struct ChatHistory {
  /// Published messages, oldest first.
  json::array messages;
  /// See journal::TranscriptPage.
  std::optional<journal::DeferredMedia> media;
  /// By the id of the message. One that was written elsewhere has none.
  std::map<std::string, std::string, std::less<>> turn_ids;
  std::optional<journal::StoredTurn> open_turn;
  /// The RequestRaised event of the request that waits, if one does.
  std::optional<Envelope> request;

  [[nodiscard]] std::string_view turn_of(const json::object& message) const;
};

/// Any member may throw StorageError.
class Chats {
 public:
  Chats(journal::Journal& journal, const agent::Coordinator& coordinator)
      : journal_(journal), coordinator_(coordinator), store_(journal.brain.database()) {}

  Async<Reconciled> reconcile(std::string task_id, ChatPost post);
  /// The report for a client whose earlier messages include some that the task does not have.
  Async<std::optional<event::LeftOut>> find_left_out(std::string task_id,
                                                     std::span<const ChatMessage> earlier);
  /// Stores the text of `earlier`, and calls `start` with the `earlier_task` for a TurnRequest. It is dropped
  /// again unless that request starts a turn.
  Async<> with_imported(std::span<const ChatMessage> earlier, std::function<Async<>(std::int64_t)> start);

  /// Call this in the commit that opens a chat's turn. `retried` is the key of the message that the turn
  /// answers again, if it does.
  void note_turn(const std::string& task_id, std::span<const ChatAlias> aliases,
                 std::optional<std::int64_t> retried);

  std::optional<journal::StoredTurn> turn_with_id(const std::string& task_id, std::string_view turn_id);
  std::optional<journal::StoredTurn> turn_with_key(const std::string& task_id,
                                                   std::string_view idempotency_key);
  /// The turn's RequestRaised events, and those of later turns. None once they have expired.
  Async<std::vector<Envelope>> requests_of(journal::StoredTurn turn);

  /// A response has been sent whole, and it ended at that event.
  void note_delivery(const std::string& task_id, std::string_view turn_id, std::int64_t event_id);
  /// Whether no chat client can still be waiting for the turn's events up to that one.
  bool was_delivered(const journal::StoredTurn& turn, std::int64_t event_id) {
    return store_.was_delivered(turn.key, event_id);
  }
  bool was_end_delivered(const journal::StoredTurn& turn) {
    return turn.last_event_id && was_delivered(turn, *turn.last_event_id);
  }
  /// False once the turn's events have expired.
  bool was_cancelled(const journal::StoredTurn& turn);

  /// The conversation of a task, which then counts as delivered. It is empty if there is no such task.
  Async<Result<ChatHistory>> history(std::string task_id);

 private:
  /// Of the task's open turn, or else empty.
  std::set<std::string> waiting_steers(const journal::Task& task);
  /// Whether comparing the messages with the task's would hold the event loop.
  bool is_much(const journal::Task& task, std::span<const ChatMessage> messages);

  journal::Journal& journal_;
  const agent::Coordinator& coordinator_;
  journal::ChatStore store_;
};

}  // namespace engine::service

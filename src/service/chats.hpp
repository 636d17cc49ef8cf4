#pragma once

// A chat client, such as AG-UI's or the AI SDK's, sends the whole conversation each time, with ids of its
// own. This finds out how that conversation differs from the task's, and remembers what such clients have
// been sent.

#include <set>
#include <span>
#include <variant>

#include "agent/intake.hpp"
#include "journal/chat_store.hpp"

namespace engine::service {

/// A user's message or a reply, as a client has it.
struct ChatMessage {
  ChatMessage(std::string_view task_id, Role its_role, std::string its_id, std::string its_text,
              std::vector<MediaBlock> its_media);

  Role role;
  std::string id;
  std::string text;
  std::vector<MediaBlock> media;
  /// Stands for `id` in the brain. It is also the stored id of a message that steered a turn.
  std::string key;
  /// Tells whether the content has changed.
  std::string digest;
};

/// The user's last message is one that the task has.
struct RepeatedMessage {
  std::int64_t key = 0;
  std::string id;
  /// The turn that answered it last, unless it was written elsewhere.
  std::optional<journal::StoredTurn> turn;
  /// Its id has other versions, and the last edit was to this one.
  bool is_edit = false;
};

/// The user's last messages are new to the task.
struct NewMessages {
  /// The position of the first in the client's conversation.
  std::size_t first = 0;
  /// If the client has left the task's conversation, one of these says where. See TurnRequest.
  std::optional<std::string> edit_message_id;
  std::optional<std::string> after_message_id;
  /// The last one's id was also used on an older branch. This is the key of the message that it now follows.
  std::optional<std::int64_t> reuses_id_after;
  /// Just before them the client has a part of the conversation that the task has not.
  bool follow_unknown_history = false;
  /// The task has no conversation yet, so it can take the client's.
  bool begin_task = false;
};

/// A client's message and the id that it is stored under. Without an id, it is the turn's own message.
struct ChatAlias {
  std::string key;
  std::string digest;
  std::optional<std::string> message_id;
};

struct ChatHistory {
  /// Published messages, oldest first.
  json::array messages;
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
  explicit Chats(journal::Journal& journal) : journal_(journal), store_(journal.brain.database()) {}

  /// `messages` must end with one of the user's. `replaced_id` is that of the message which the client says
  /// it has edited, if the new version has another.
  std::variant<RepeatedMessage, NewMessages> reconcile(const std::string& task_id,
                                                       std::span<const ChatMessage> messages,
                                                       const std::optional<std::string>& replaced_id);
  /// Call this in the commit that opens a chat's turn. `retried` is the key of the message that the turn
  /// answers again, if it does.
  void note_turn(const std::string& task_id, std::span<const ChatAlias> aliases,
                 std::optional<std::int64_t> retried);

  std::optional<journal::StoredTurn> turn_with_id(const std::string& task_id, std::string_view turn_id);
  std::optional<journal::StoredTurn> turn_with_key(const std::string& task_id,
                                                   std::string_view idempotency_key);
  /// The turn's RequestRaised events, and those of later turns. None once they have expired.
  std::vector<Envelope> requests_of(const journal::StoredTurn& turn) {
    return journal_.events.requests(turn.task, turn.start_cursor);
  }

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
  std::optional<journal::StoredTurn> latest_turn_for(const journal::Task& task, std::int64_t message);
  /// Which of the versions has the client's content.
  std::optional<journal::MessageVersion> matching(const journal::Task& task, const ChatMessage& message,
                                                  std::span<const journal::MessageVersion> versions);
  /// The stored message that a client's stands for, on any branch.
  std::optional<std::int64_t> find(const journal::Task& task, const ChatMessage& message);
  /// The last of the user's messages among these that the task has.
  std::optional<std::int64_t> last_known_request(const journal::Task& task,
                                                 std::span<const ChatMessage> messages);
  std::set<std::string> waiting_steers(const journal::Task& task);
  void place(const journal::Task& task, std::span<const ChatMessage> earlier, NewMessages& added);
  void branch_from(const journal::Task& task, const journal::ChatNode& last_known, NewMessages& added);

  journal::Journal& journal_;
  journal::ChatStore store_;
};

}  // namespace engine::service

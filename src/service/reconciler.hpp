#pragma once

// A chat client, such as AG-UI's or the AI SDK's, sends the whole conversation each time, with ids of its
// own. This finds out how that conversation differs from the task's.

#include <set>
#include <span>
#include <variant>

#include "journal/chat_store.hpp"
#include "journal/journal.hpp"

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

struct ChatPost {
  /// They end with one of the user's.
  std::span<const ChatMessage> messages;
  /// The id of the message which the client says it has edited, if the new version has another.
  std::optional<std::string> replaced_id;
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

using Reconciled = std::variant<RepeatedMessage, NewMessages>;

/// For a post to a task that does not exist.
NewMessages first_messages_in(const ChatPost& post);

/// It only reads, and works on a worker's connection too.
class Reconciler {
 public:
  Reconciler(brain::Database& database, const journal::Task& task, const security::Redactor& redactor)
      : store_(database), messages_(database), turns_(database), task_(task), redactor_(redactor) {}

  /// `steers` has the ids of the messages that wait to join the task's turn.
  Reconciled reconcile(const ChatPost& post, const std::set<std::string>& steers);

  /// Those whose id the task does not know, or knows with other content.
  std::vector<const ChatMessage*> unrecognised(std::span<const ChatMessage> messages);
  /// Takes out those whose text the conversation has all the same, as it does after a fork. It reads the
  /// whole conversation.
  void drop_those_held(std::vector<const ChatMessage*>& messages);

 private:
  std::optional<journal::StoredTurn> latest_turn_for(std::int64_t message);
  /// Which of the versions has the client's content.
  std::optional<journal::MessageVersion> matching(const ChatMessage& message,
                                                  std::span<const journal::MessageVersion> versions);
  /// The stored message that a client's stands for, on any branch.
  std::optional<std::int64_t> find(const ChatMessage& message);
  /// The last of the user's messages among these that the task has.
  std::optional<std::int64_t> last_known_request(std::span<const ChatMessage> messages);
  void place(std::span<const ChatMessage> earlier, NewMessages& added);
  void branch_from(const journal::ChatNode& last_known, NewMessages& added);

  journal::ChatStore store_;
  journal::MessageStore messages_;
  journal::TurnStore turns_;
  const journal::Task& task_;
  const security::Redactor& redactor_;
};

}  // namespace engine::service

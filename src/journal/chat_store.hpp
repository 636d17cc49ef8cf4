#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "brain/database.hpp"
#include "types/message.hpp"

namespace engine::journal {

/// A stored message that a chat client's id stands for.
struct MessageVersion {
  std::int64_t key = 0;
  std::string id;
  /// Of the content that the client sent. Empty if the client has the message from the Engine.
  std::optional<std::string> digest;
};

/// A message's place in its task, without its content.
struct ChatNode {
  std::int64_t key = 0;
  std::string id;
  std::optional<std::int64_t> parent;
  std::int64_t turn = 0;
  Role role = Role::user;
  /// Whether it is something that the user said.
  bool is_request = false;
  /// Whether a chat client wrote it, asked for it, or was given it as history.
  bool is_known_to_clients = false;
};

/// What the Engine knows about chat clients: their ids for messages, and how much they have been sent. It
/// works on a worker's connection too.
class ChatStore {
 public:
  explicit ChatStore(brain::Database& database) : database_(database) {}

  /// The messages that were stored under `client_key`, or that have either name as their own id. The newest
  /// comes first.
  std::vector<MessageVersion> versions(std::int64_t task, std::string_view client_key, std::string_view id);
  void add_version(std::int64_t task, std::string_view client_key, std::int64_t message,
                   std::string_view digest);

  ChatNode node(std::int64_t message);
  std::optional<std::int64_t> last_message_of_turn(std::int64_t task, std::string_view turn_id);
  /// The last message of the reply that `message` is a part of, or that it got last.
  std::int64_t end_of_reply(std::int64_t task, const ChatNode& message);
  /// The ids of the turns in which a task's messages were written, by the message's id.
  std::map<std::string, std::string, std::less<>> turn_ids(std::int64_t task);

  void add_turn(std::int64_t turn, std::int64_t message);
  /// The id of the turn that answered a user's message last. A message that was written elsewhere has none.
  std::optional<std::string> latest_turn_for(std::int64_t message);

  void note_delivery(std::int64_t task, std::string_view turn_id, std::int64_t event_id);
  void note_history(std::int64_t task, std::int64_t last_message, std::int64_t last_event_id);
  /// False if a chat client started the turn, and none has been sent the turn up to that event.
  bool was_delivered(std::int64_t turn, std::int64_t event_id);

 private:
  brain::Database& database_;
};

}  // namespace engine::journal

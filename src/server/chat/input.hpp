#pragma once

// chat/ holds what AG-UI and the AI SDK have in common: a client that posts the whole conversation, and a
// response that ends when the turn does or when it needs an answer.

#include "base/fields.hpp"
#include "server/caller.hpp"
#include "service/chats.hpp"

namespace engine::server::chat {

struct Content {
  std::string text;
  std::vector<MediaBlock> media;

  void add_text(std::string_view more);
  /// A client sends a refused attachment again with every later message. So none fails a request, and the
  /// model is told what was left out.
  void note_left_out(std::string_view cause);
};

struct Input {
  /// The task and how its turn runs, without a message.
  agent::TurnRequest settings;
  /// The user's messages and the agent's replies.
  std::vector<service::ChatMessage> messages;
  /// The id of the message that the last one replaces, if the client says so and the two ids differ.
  std::optional<std::string> replaced_id;

  void add_message(Role role, std::string id, Content content);
  void add_context(std::string_view text);
  [[nodiscard]] service::ChatPost post() const { return {messages, replaced_id}; }
  [[nodiscard]] bool ends_with_user_message() const;
  /// Refuses a conversation that ends with too many of the user's messages, or has too much context.
  void check_length(Fields& body) const;
};

/// Refuses a field that only the key's holder may use.
std::unexpected<Error> not_for_tokens(std::string_view field, std::string_view what);

/// Refuses what a token may not put among its messages, whether or not they start a turn.
Result<> check_messages(const Caller& caller, const Input& input);

}  // namespace engine::server::chat

#pragma once

#include <map>

#include "server/chat/thread.hpp"

namespace engine::server::ai_sdk {

struct ApprovalResponse {
  bool is_approved = false;
  std::string reason;
};

/// The result of a call, as the client has it.
struct CallOutput {
  /// The result, or the text of the error.
  json::value value;
  bool is_error = false;
  /// The application added it, and the Engine has not confirmed it yet.
  bool is_new = false;
};

/// The last assistant message of a post. A response adds to it.
struct ClientReply {
  /// It is the id of the reply's turn.
  std::string id;
  std::size_t steps = 0;
  /// By the id of the request. These and the outputs are those of the last step.
  std::map<std::string, ApprovalResponse> approvals;
  /// By the id of the part.
  std::map<std::string, CallOutput> outputs;

  /// The output with which the application answers a request that is not for permission, or null.
  [[nodiscard]] const CallOutput* output_for(const event::RequestRaised& request) const;
  [[nodiscard]] bool answers(const event::RequestRaised& request) const;
  [[nodiscard]] bool has_answers() const;
};

/// What the Engine uses of the body that the AI SDK's default transport posts.
struct ChatInput {
  chat::Input chat;
  chat::Repeat repeat = chat::Repeat::reconnects;
  ClientReply reply;
};

Result<ChatInput> read_chat_input(const json::value& body);

}  // namespace engine::server::ai_sdk

#pragma once

#include <string_view>
#include <unordered_set>

#include "base/json.hpp"

namespace engine::server::ag_ui {

/// The messages that the client holds: those of its input, and what the run's events have added. AG-UI can
/// take a message back only with a snapshot of all the others.
class ClientMessages {
 public:
  explicit ClientMessages(json::array given);

  void apply(const json::object& event);
  /// Drops a reply, its reasoning and what the agent said after it. False if the client has none of it.
  bool drop_from(std::string_view reply_id);

  [[nodiscard]] bool has_result_of(std::string_view call_id) const;
  [[nodiscard]] const json::array& all() const { return messages_; }

  void set_arguments(std::string_view call_id, std::string_view text);
  /// Its message goes too, if that holds nothing else.
  void drop_call(std::string_view call_id);

 private:
  /// The newest call with that id, after the message that holds it. Both are null if there is none.
  std::pair<json::value*, json::value*> find_call(std::string_view call_id);
  json::string* arguments_of(std::string_view call_id);
  json::object& message(std::string_view id, std::string_view role, const json::object& event);

  json::array messages_;
  /// Of all the messages that it has held, so that a new id needs no search of a long conversation.
  std::unordered_set<std::string> ids_;
};

/// The id of the message that holds a reply's reasoning.
std::string reasoning_id(std::string_view reply_id);

}  // namespace engine::server::ag_ui

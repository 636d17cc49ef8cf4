#pragma once

#include <string>
#include <vector>

#include "base/clock.hpp"
#include "types/message.hpp"

namespace engine {

BOOST_DEFINE_ENUM_CLASS(QuestionKind, permission, question, client_tool, secret)
BOOST_DEFINE_ENUM_CLASS(Remember, once, task, always)

struct Question {
  QuestionKind kind = QuestionKind::permission;
  std::string text;
  /// For a permission, why it is needed.
  std::string reason;
  std::vector<std::string> options;
  /// Names exactly what a permission covers. If set, the answer is remembered under it: a no until the user's
  /// next message, and a yes for the rest of the task.
  std::string operation;
  /// The same operation may destroy other work later, so a yes too ends at the user's next message.
  bool is_destructive = false;
  /// A lesser operation that a yes also grants, such as reading through the same connector.
  std::string implied_operation;
  /// A grant of `implied_operation` is enough for this one.
  bool is_implied = false;
  /// Whether the request outlives a crash. Only a call that would ask the same again when it is resumed may
  /// say so.
  bool survives_restart = false;
  /// The rule that `remember` would store. Empty if no rule can cover the request.
  std::string suggested_rule;
  /// The call has not begun, so the person may change its input.
  bool is_editable = false;
  /// What the call would change, as a unified diff.
  std::string diff;
};

struct Answer {
  enum class Source { person, expired, unattended, withdrawn };
  BOOST_DESCRIBE_NESTED_ENUM(Source, person, expired, unattended, withdrawn)

  Source source = Source::withdrawn;
  std::string text = "no";
  std::string feedback;
  std::vector<Block> content;
  /// If empty, the answer lasts as the question's `operation` says.
  std::optional<Remember> remember;
  /// The call's input as the person edited it.
  std::optional<json::object> input;

  [[nodiscard]] bool given() const { return source == Source::person; }
  [[nodiscard]] bool grants_permission() const { return given() && text == "yes"; }
};

/// A question as clients see it while it waits.
struct PendingRequest {
  std::string id;
  std::string task_id;
  Question question;
  std::string tool;
  std::string call_id;
  json::object input;
  /// See ToolCall.
  bool is_payload = false;
  Time created_at;
  Time expires_at;
  /// The turn or sub-agent whose call asks.
  std::string asker;
  /// Set if that is a sub-agent: the call that started it.
  std::string parent_call_id;
};

}  // namespace engine

// What a client sends: the bodies of the chat protocols, and a trace's header.

#include <re2/re2.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "server/ag_ui/run_input.hpp"
#include "server/ai_sdk/chat_input.hpp"
#include "server/request_fields.hpp"
#include "targets.hpp"
#include "types/span.hpp"

namespace engine::fuzz {
namespace {

template <class Input>
bool is_accepted(const Result<Input>& input) {
  if (!input) {
    require(input.error().code != ErrorCode::internal && is_valid_utf8(input.error().message),
            "a refusal is the client's fault, and valid UTF-8");
    return false;
  }
  require(!input->chat.settings.task_id.empty(), "a post names its task");
  for (const service::ChatMessage& message : input->chat.messages) {
    for (const MediaBlock& media : message.media) {
      require(media.base64 ? from_base64(*media.base64).has_value() : server::is_web_address(media.url),
              "an attachment is inline, or on the web");
    }
  }
  return true;
}

/// Compares the user's messages that were read with those that were posted, whose texts are in `list`.
void compare_messages(const server::chat::Input& read, const json::object& body, std::string_view list) {
  auto posted =
      array_at(body, "messages") | std::views::transform(object_or_empty) |
      std::views::filter([](const json::object& each) { return string_at(each, "role") == "user"; });
  auto next = posted.begin();
  for (const service::ChatMessage& message : read.messages) {
    if (message.role != Role::user) {
      continue;
    }
    require(next != posted.end() && string_at(*next, "id") == message.id, "only the user speaks as the user");
    for (const json::value& part : array_at(*next, list)) {
      const json::object& members = object_or_empty(part);
      require(string_at(members, "type") != "text" || message.text.contains(string_at(members, "text")),
              "no text of the user's is lost");
    }
    ++next;
  }
  require(next == posted.end() || string_at(body, "trigger") == "regenerate-message", "no message is lost");
}

void read_ai_sdk(const json::value& body) {
  const auto input = server::ai_sdk::read_chat_input(body);
  if (!is_accepted(input)) {
    return;
  }
  compare_messages(input->chat, body.as_object(), "parts");
  for (const auto& approval : std::views::values(input->reply.approvals)) {
    require(!approval.is_approved || dump(body).contains(R"("approved":true)"), "only `true` approves");
  }
}

void read_ag_ui(const json::value& body) {
  const auto input = server::ag_ui::read_run_input(body);
  if (!is_accepted(input)) {
    return;
  }
  compare_messages(input->chat, body.as_object(), "content");
  for (const auto& entry : std::views::values(input->resume)) {
    const auto answer = server::ag_ui::read_answer(entry, QuestionKind::permission);
    require(!answer || (answer->text == "yes") == flag_at(object_or_empty(entry.payload), "approved"),
            "only `true` approves");
  }
}

/// The grammar is that of W3C Trace Context.
void read_traceparent(std::string_view header) {
  static const RE2 form(R"((?s)([0-9a-f]{2})-([0-9a-f]{32})-([0-9a-f]{16})-[0-9a-f]{2}(-.*)?)", RE2::Latin1);
  std::string version;
  std::string trace;
  std::string parent;
  std::string more;
  const bool is_valid = RE2::FullMatch(std::string(trim(header)), form, &version, &trace, &parent, &more) &&
                        version != "ff" && (version != "00" || more.empty()) &&
                        trace != std::string(32, '0') && parent != std::string(16, '0');
  const auto read = SpanContext::root("task", "turn", {.traceparent = std::string(header)}).trace;
  require(read->caller_span_id == (is_valid ? parent : ""), "only a valid header names a caller");
  require(!is_valid || read->id == trace, "a caller's trace goes on");
}

}  // namespace

void chat_posts(std::string_view input) {
  if (const auto body = parse_json(input)) {
    read_ai_sdk(*body);
    read_ag_ui(*body);
  }
  read_traceparent(input);
}

}  // namespace engine::fuzz

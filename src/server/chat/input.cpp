#include "server/chat/input.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace engine::server::chat {
namespace {

constexpr std::ptrdiff_t max_unanswered = 100;
/// About half of a window of two million tokens. The event loop copies it before it knows the model.
constexpr std::size_t max_context_bytes = 4U << 20U;

void add_paragraph(std::string& text, std::string_view more) {
  if (!text.empty() && !more.empty()) {
    text += "\n\n";
  }
  text += more;
}

}  // namespace

void Content::add_text(std::string_view more) {
  add_paragraph(text, more);
}

void Content::note_left_out(std::string_view cause) {
  add_text(fmt::format("[An attachment was left out: {}]", cause));
}

void Input::add_message(Role role, std::string id, Content content) {
  messages.emplace_back(settings.task_id, role, std::move(id), std::move(content.text),
                        std::move(content.media));
}

void Input::add_context(std::string_view text) {
  add_paragraph(settings.context, text);
}

bool Input::ends_with_user_message() const {
  return !messages.empty() && messages.back().role == Role::user;
}

void Input::check_length(Fields& body) const {
  const auto last_reply =
      std::ranges::find(messages.rbegin(), messages.rend(), Role::assistant, &service::ChatMessage::role);
  if (last_reply - messages.rbegin() > max_unanswered) {
    body.reject("messages", fmt::format("must end with at most {} of the user's messages", max_unanswered));
  }
  if (settings.context.size() > max_context_bytes) {
    body.reject("context", "must be at most 4 MiB, with the state and the system messages",
                ErrorCode::context_overflow);
  }
}

std::unexpected<Error> not_for_tokens(std::string_view field, std::string_view what) {
  return fail(ErrorCode::permission_denied, fmt::format("A token cannot send {}", what), {{"field", field}});
}

Result<> check_messages(const Caller& caller, const Input& input) {
  if (caller.grant() != nullptr && !input.settings.context.empty()) {
    return not_for_tokens("messages", "a system message");
  }
  return {};
}

}  // namespace engine::server::chat

#include "server/ai_sdk/history.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/regex.hpp"
#include "server/ai_sdk/parts.hpp"

namespace engine::server::ai_sdk {
namespace {

json::object file_part(const json::object& block) {
  const json::object& source = object_at(block, "source");
  if (string_at(source, "type") == "base64") {
    const std::string_view type = string_at(source, "media_type");
    const std::string url = fmt::format("data:{};base64,{}", type, string_at(source, "data"));
    return {{"type", "file"}, {"mediaType", type}, {"url", url}};
  }
  // Only the kind of a linked file is published.
  const std::string_view kind = string_at(block, "type");
  const std::string type = kind == "document" ? "application/*" : fmt::format("{}/*", kind);
  return {{"type", "file"}, {"mediaType", type}, {"url", string_at(source, "url")}};
}

json::object user_message(const json::object& message) {
  json::array parts;
  for (const json::value& block : array_at(message, "content")) {
    parts.push_back(block.as_object().contains("source") ? json::value(file_part(block.as_object())) : block);
  }
  return {{"id", string_at(message, "id")}, {"role", "user"}, {"parts", std::move(parts)}};
}

std::vector<Part> parts_of_reply(const json::object& message) {
  std::vector<Part> parts;
  for (const json::value& given : array_at(message, "content")) {
    const json::object& block = given.as_object();
    const std::string_view type = string_at(block, "type");
    if (type == "tool_use") {
      parts.emplace_back(CallPart{.id = std::string(string_at(block, "id")),
                                  .tool = std::string(string_at(block, "name")),
                                  .input = object_at(block, "input")});
    } else if (const std::string_view text = string_at(block, "text"); !text.empty()) {
      parts.emplace_back(
          TextPart{.type = type == "thinking" ? "reasoning" : "text", .text = std::string(text)});
    }
  }
  return parts;
}

/// A request's events expire, so a person's refusal is read from the result that the model was given.
std::optional<Approval> refusal_in(std::string_view error, const std::string& call_id) {
  static const RE2 refusal("(?s)permission_denied: the user refused this call(?: and said: (.*))?");
  Approval approval{.id = call_id, .is_approved = false};
  return RE2::FullMatch(for_re2(error), refusal, &approval.reason) ? std::optional(approval) : std::nullopt;
}

/// Gathers the stored messages of each turn into one assistant message.
class Conversation {
 public:
  void add(const json::object& message, std::string_view turn_id) {
    const std::string_view role = string_at(message, "role");
    const bool is_of_same_turn = turn_id == turn_id_ && !(turn_id.empty() && role == "user");
    if (!is_of_same_turn) {
      close_reply();
      turn_id_ = turn_id;
    }
    if (role == "user" && !is_of_same_turn) {
      messages_.push_back(user_message(message));
    } else if (role == "user") {
      const json::object& first = array_at(message, "content").at(0).as_object();
      last_step().parts.emplace_back(
          SteeringPart{std::string(string_at(message, "id")), std::string(string_at(first, "text"))});
    } else if (role == "assistant") {
      add_reply(message);
    } else {
      add_result(array_at(message, "content").at(0).as_object());
    }
  }

  void ask(const Envelope& raised) {
    if (raised.turn_id != turn_id_) {
      close_reply();
      turn_id_ = raised.turn_id;
    }
    event::RequestRaised request = std::get<event::RequestRaised>(raised.event);
    request.parent_call_id = raised.parent_call_id;
    last_step().ask(request);
    last_step().hide_running_calls();
  }

  json::array take() {
    close_reply();
    return std::move(messages_);
  }

 private:
  Step& last_step() { return steps_.empty() ? steps_.emplace_back() : steps_.back(); }

  void add_reply(const json::object& message) {
    std::vector<Part> parts = parts_of_reply(message);
    if (parts.empty()) {
      return;
    }
    if (first_reply_id_.empty()) {
      first_reply_id_ = string_at(message, "id");
    } else {
      steps_.emplace_back();
    }
    std::ranges::move(parts, std::back_inserter(last_step().parts));
  }

  void add_result(const json::object& result) {
    if (CallPart* call =
            steps_.empty() ? nullptr : steps_.back().find_call(string_at(result, "tool_call_id"))) {
      call->approval = refusal_in(string_at(result, "error"), call->id);
      call->finish(string_at(result, "error"), string_at(result, "output"));
    }
  }

  void close_reply() {
    json::array parts;
    for (const Step& step : std::exchange(steps_, {})) {
      parts.emplace_back(json::object()).as_object()["type"] = "step-start";
      for (const Part& part : step.parts) {
        parts.push_back(to_json(part));
      }
    }
    if (!parts.empty()) {
      const std::string& id = turn_id_.empty() ? first_reply_id_ : turn_id_;
      messages_.push_back(json::object{{"id", id}, {"role", "assistant"}, {"parts", std::move(parts)}});
    }
    first_reply_id_.clear();
  }

  json::array messages_;
  /// Empty for messages that were written elsewhere.
  std::string turn_id_;
  std::string first_reply_id_;
  std::vector<Step> steps_;
};

}  // namespace

json::array messages_of(const service::ChatHistory& history) {
  Conversation conversation;
  for (const json::value& message : history.messages) {
    conversation.add(message.as_object(), history.turn_of(message.as_object()));
  }
  if (history.request) {
    conversation.ask(*history.request);
  }
  return conversation.take();
}

}  // namespace engine::server::ai_sdk

#include "connectors/mcp/inbox.hpp"

#include <fmt/format.h>

#include "base/off_loop.hpp"
#include "base/text.hpp"

namespace engine::connectors::mcp {

namespace {

constexpr std::size_t max_queued = 32;

/// Some servers give a number back as a string.
std::optional<std::int64_t> id_at(const json::object& object, std::string_view key) {
  const auto id = integer_at(object, key);
  return id ? id : parse_integer(string_at(object, key));
}

}  // namespace

void Pending::settle(Outcome<json::object> outcome) {
  if (!reply) {
    reply = std::move(outcome);
    question_cancelled.request_stop();
    changed.notify_all();
  }
}

std::shared_ptr<Pending> Inbox::expect(bool attended) {
  auto pending = std::make_shared<Pending>();
  pending->id = next_id_++;
  pending->attended = attended;
  pending_.emplace(pending->id, pending);
  return pending;
}

bool Inbox::awaits(std::int64_t id) const {
  return find(id) != nullptr;
}

Pending* Inbox::find(std::optional<std::int64_t> id) const {
  const auto found = pending_.find(id.value_or(0));
  return found == pending_.end() || found->second->reply ? nullptr : found->second.get();
}

void Inbox::close(Fault cause) {
  if (closed_) {
    return;
  }
  cause.may_have_run = false;
  closed_ = cause;
  cause.may_have_run = true;
  for (const auto& [id, pending] : pending_) {
    pending->settle(std::unexpected(cause));
  }
}

bool Inbox::admit() {
  if (const auto now = std::chrono::steady_clock::now(); now - window_start_ > flood_window) {
    window_start_ = now;
    window_count_ = 0;
  }
  if (++window_count_ > flood_limit) {
    close({.kind = FaultKind::garbled,
           .message = fmt::format("it flooded the connection with more than {} messages in {} s", flood_limit,
                                  flood_window.count())});
  }
  return !closed_;
}

void Inbox::deliver(std::string_view text, std::optional<std::int64_t> carrier) {
  route(text, parse_json(text), carrier);
}

Async<> Inbox::receive(std::string_view text, std::optional<std::int64_t> carrier) {
  auto parsed = co_await off_loop(text.size(), [text] { return parse_json(text); });
  route(text, std::move(parsed), carrier);
}

void Inbox::route(std::string_view text, Result<json::value> parsed, std::optional<std::int64_t> carrier) {
  if (!admit() || trim(text).empty()) {
    return;
  }
  if (parsed && parsed->is_object()) {
    sort(std::move(parsed->get_object()), carrier);
  } else if (parsed && parsed->is_array()) {
    for (json::value& element : parsed->get_array()) {
      if (element.is_object() && admit()) {
        sort(std::move(element.get_object()), carrier);
      }
    }
  } else if (!parsed && trim(text).starts_with('{') && text.contains("\"jsonrpc\"")) {
    // Nobody can tell whose reply was lost. Other text is skipped, since many servers log to their output.
    const Fault damaged{.kind = FaultKind::garbled,
                        .message = "it sent a damaged message: " + parsed.error().message,
                        .may_have_run = true};
    if (Pending* pending = find(carrier)) {
      pending->settle(std::unexpected(damaged));
    } else {
      close(damaged);
    }
  } else {
    stray_text_ = excerpt_of(text);
  }
}

void Inbox::sort(json::object message, std::optional<std::int64_t> carrier) {
  const std::string_view method = string_at(message, "method");
  const json::object& params = object_at(message, "params");
  if (method.empty()) {
    take_reply(std::move(message), carrier);
  } else if (method == "notifications/progress") {
    Pending* pending = find(id_at(params, "progressToken"));
    if (pending != nullptr && pending->progress.size() < max_queued) {
      pending->progress.push_back(params);
      pending->changed.notify_all();
    }
  } else if (method == "notifications/cancelled") {
    take_cancellation(params);
  } else if (!take_question(message, carrier) && on_message) {
    on_message(message);
  }
}

void Inbox::take_reply(json::object message, std::optional<std::int64_t> carrier) {
  const json::object& error = object_at(message, "error");
  auto id = id_at(message, "id");
  if (!id && !error.empty() && message.contains("jsonrpc")) {
    id = carrier || pending_.size() != 1 ? carrier : pending_.begin()->first;
  }
  Pending* pending = find(id);
  if (pending == nullptr || (!message.contains("jsonrpc") && !message.contains("result"))) {
    return;
  }
  stray_text_.clear();
  window_count_ = 0;
  if (!error.empty()) {
    pending->settle(std::unexpected(rejection(error)));
  } else if (json::object* result = message["result"].if_object()) {
    pending->settle(std::move(*result));
  } else {
    pending->settle(fault(FaultKind::garbled, "its reply has neither a result object nor an error", true));
  }
}

bool Inbox::take_question(const json::object& message, std::optional<std::int64_t> carrier) {
  if (string_at(message, "method") != "elicitation/create" || !message.contains("id")) {
    return false;
  }
  Pending* asker = find(carrier);
  if (!carrier) {
    // On a shared stream nothing ties a question to a call: take the newest with the fewest questions.
    for (const auto& [id, pending] : pending_) {
      if (pending->attended && !pending->reply &&
          (asker == nullptr || pending->questions.size() <= asker->questions.size())) {
        asker = pending.get();
      }
    }
  }
  if (asker == nullptr || !asker->attended || asker->questions.size() >= max_queued) {
    return false;
  }
  asker->questions.push_back(message);
  asker->changed.notify_all();
  return true;
}

void Inbox::take_cancellation(const json::object& params) {
  const json::value* id = params.if_contains("requestId");
  if (id == nullptr) {
    return;
  }
  for (const auto& [own_id, pending] : pending_) {
    const auto question = std::ranges::find_if(
        pending->questions, [id](const json::object& request) { return request.at("id") == *id; });
    if (question == pending->questions.end()) {
      continue;
    }
    if (question == pending->questions.begin()) {
      pending->question_cancelled.request_stop();
    } else {
      pending->questions.erase(question);
    }
    return;
  }
  if (on_message) {
    on_message({{"method", "notifications/cancelled"}, {"params", params}});
  }
}

}  // namespace engine::connectors::mcp

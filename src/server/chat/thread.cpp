#include "server/chat/thread.hpp"

#include <fmt/format.h>

#include "server/turn_access.hpp"

namespace engine::server::chat {
namespace {

constexpr std::size_t max_earlier_messages = 20'000;

}  // namespace

Async<Result<FollowedTurn>> Thread::submit(Repeat repeat, bool replaces_waiting_turn) {
  CO_TRY(caller_.check_scope(TokenScope::send));
  const service::Reconciled found = co_await chats_.reconcile(id(), input_.post());
  const auto* repeated = std::get_if<service::RepeatedMessage>(&found);
  if (repeated != nullptr && !co_await wants_new_reply(*repeated, repeat)) {
    CO_TRY(check_may_watch(caller_, repeated->turn.value()));
    co_return follow_from_start(repeated->turn.value());
  }
  const auto prepare = [this](const auto& kind) { return request_for(kind); };
  agent::TurnRequest request = CO_TRY(std::visit(prepare, found));
  request.options.needs_client = true;
  request.keeps_unreadable_documents = true;
  request.replaces_waiting_turn = replaces_waiting_turn;
  const std::string key = request.idempotency_key.value();

  const auto* added = std::get_if<service::NewMessages>(&found);
  const auto earlier =
      std::span(input_.messages).first(added != nullptr ? added->first : input_.messages.size() - 1);
  const bool imports = added != nullptr && added->begin_task && !earlier.empty();
  if (!imports) {
    if (auto left_out = co_await chats_.find_left_out(id(), earlier)) {
      request.left_out.push_back(std::move(*left_out));
    }
  }
  auto starting = imports ? start_after(earlier, std::move(request)) : service_.start(std::move(request));
  journal::Follower follower = CO_TRY(co_await std::move(starting));
  journal::StoredTurn turn = chats_.turn_with_key(id(), key).value();
  // The key may have named an earlier turn.
  CO_TRY(check_may_watch(caller_, turn));
  co_return FollowedTurn{std::move(turn), std::move(follower)};
}

Async<bool> Thread::wants_new_reply(const service::RepeatedMessage& message, Repeat repeat) {
  if (!message.turn) {
    co_return true;
  }
  const journal::StoredTurn& turn = *message.turn;
  if (repeat == Repeat::reconnects || (repeat == Repeat::edits && message.is_edit)) {
    co_return false;
  }
  if (repeat != Repeat::regenerates || chats_.was_end_delivered(turn)) {
    co_return chats_.was_end_delivered(turn);
  }
  if (turn.last_event_id) {
    co_return chats_.was_cancelled(turn);
  }
  if (service_.pending_request_of(id()) == nullptr) {
    co_return false;
  }
  const std::vector<Envelope> requests = co_await chats_.requests_of(turn);
  co_return !requests.empty() && chats_.was_delivered(turn, requests.back().id);
}

// Each request's idempotency key says what it changes, so that two copies that arrive together make one turn.

Result<agent::TurnRequest> Thread::request_for(const service::RepeatedMessage& message) {
  agent::TurnRequest request = input_.settings;
  request.retry_message_id = message.id;
  request.idempotency_key = fmt::format("{}/{}", message.id, message.turn ? message.turn->id : "");
  TRY(caller_.confine(request, service_));
  request.in_same_commit = [chats = chats_, task_id = id(), key = message.key]() mutable {
    chats.note_turn(task_id, {}, key);
  };
  return request;
}

Result<agent::TurnRequest> Thread::request_for(const service::NewMessages& added) {
  if (added.follow_unknown_history && caller_.grant() != nullptr) {
    return not_for_tokens("messages", "earlier messages that the task does not have");
  }
  const service::ChatMessage& last = input_.messages.back();
  agent::TurnRequest request = input_.settings;
  request.edit_message_id = added.edit_message_id;
  request.after_message_id = added.after_message_id;
  request.idempotency_key = last.key;
  if (added.edit_message_id) {
    request.idempotency_key = fmt::format("{}/{}/{}", last.key, *added.edit_message_id, last.digest);
  } else if (added.reuses_id_after) {
    request.idempotency_key = fmt::format("{}/{}", last.key, *added.reuses_id_after);
  }
  Content content = joined(added.first);
  request.message = content.text;
  request.media = content.media;
  TRY(caller_.confine(request, service_));

  // A client keeps a message that was refused for its size, which must not block all that come after it.
  if (added.first + 1 < input_.messages.size()) {
    request.media.clear();
    if (const auto fits = service_.check_turn(request);
        !fits && fits.error().code == ErrorCode::context_overflow) {
      content = joined(input_.messages.size() - 1);
      content.add_text("[What the user sent just before this was left out, since it is too long.]");
    }
  }
  content = without_unsupported_media(std::move(content), request);
  request.message = std::move(content.text);
  request.media = std::move(content.media);

  std::vector<service::ChatAlias> aliases;
  for (const service::ChatMessage& message : std::span(input_.messages).subspan(added.first)) {
    aliases.push_back({.key = message.key, .digest = message.digest});
  }
  request.in_same_commit = [chats = chats_, task_id = id(), aliases = std::move(aliases)]() mutable {
    chats.note_turn(task_id, aliases, std::nullopt);
  };
  return request;
}

Async<Result<journal::Follower>> Thread::start_after(std::span<const service::ChatMessage> earlier,
                                                     agent::TurnRequest request) {
  if (earlier.size() > max_earlier_messages) {
    co_return invalid_field(
        "messages", fmt::format("may bring a new task at most {} earlier messages", max_earlier_messages));
  }
  CO_TRY(service_.check_turn(request));
  std::optional<Result<journal::Follower>> started;
  // NOLINTNEXTLINE(cppcoreguidelines-avoid-capturing-lambda-coroutines): it outlives its one call.
  co_await chats_.with_imported(earlier, [&](std::int64_t earlier_task) -> Async<> {
    request.earlier_task = earlier_task;
    started.emplace(co_await service_.start(std::move(request)));
  });
  co_return std::move(started.value());
}

Async<Result<>> Thread::steer() {
  const service::Reconciled found = co_await chats_.reconcile(id(), input_.post());
  const auto* added = std::get_if<service::NewMessages>(&found);
  if (added == nullptr) {
    co_return Result<>();
  }
  CO_TRY(check_may_steer(caller_, service_, id()));
  Content content = joined(added->first);
  if (!content.media.empty()) {
    content.note_left_out("a message that joins a running turn takes only text");
  }
  std::ignore = CO_TRY(co_await service_.steer(id(), content.text, input_.messages.back().key));
  co_return Result<>();
}

Async<Result<>> Thread::respond(const PendingRequest& pending, Answer answer) {
  CO_TRY(caller_.check_answer(answer, &pending));
  std::ignore = CO_TRY(co_await service_.respond(id(), pending.id, std::move(answer)));
  co_return Result<>();
}

Result<FollowedTurn> Thread::follow(journal::StoredTurn turn, bool has_answered) {
  if (!has_answered || !caller_.check_scope(TokenScope::answer)) {
    TRY(caller_.check_scope(TokenScope::read));
  }
  return follow_from_start(std::move(turn));
}

Result<FollowedTurn> Thread::follow_from_start(journal::StoredTurn turn) {
  auto follower = TRY(service_.follow({.task_id = id(), .cursor = turn.start_cursor, .is_exact = true}));
  return FollowedTurn{std::move(turn), std::move(follower.value())};
}

Answer Thread::result_of(Content content) const {
  const agent::TurnRequest request{.task_id = id(), .options = {.model = input_.settings.options.model}};
  content = without_unsupported_media(std::move(content), request);
  return {.text = std::move(content.text), .content = {content.media.begin(), content.media.end()}};
}

Content Thread::joined(std::size_t first) const {
  Content content;
  for (const service::ChatMessage& message : std::span(input_.messages).subspan(first)) {
    content.add_text(message.text);
    content.media.insert(content.media.end(), message.media.begin(), message.media.end());
  }
  return content;
}

Content Thread::without_unsupported_media(Content content, const agent::TurnRequest& request) const {
  for (MediaBlock& media : std::exchange(content.media, {})) {
    if (const auto fits = service_.check_media(media, request)) {
      content.media.push_back(std::move(media));
    } else {
      content.note_left_out(fits.error().message);
    }
  }
  return content;
}

}  // namespace engine::server::chat

#include "service/chats.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "agent/context/plain_text.hpp"
#include "base/ids.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "journal/branches.hpp"
#include "journal/chat_import.hpp"
#include "journal/hidden_tasks.hpp"
#include "journal/transcript.hpp"
#include "service/service.hpp"

namespace engine::service {
namespace {

constexpr std::size_t max_messages_compared_at_once = 200;

/// Providers want a conversation to begin with the user, and an application's may begin with a greeting.
Message opening_message() {
  const ContextBlock note{std::string(agent::transcript_source), "[The user has opened the chat.]"};
  return {.id = new_id("msg"), .role = Role::user, .content = {note}};
}

std::size_t weight_of_chat(std::span<const ChatMessage> messages) {
  constexpr std::size_t bytes_per_message = 100;
  std::size_t bytes = 0;
  for (const ChatMessage& message : messages) {
    bytes += bytes_per_message + message.text.size();
  }
  return bytes;
}

std::vector<journal::ImportedMessage> as_imported(std::span<const ChatMessage> earlier,
                                                  const security::Secrets& secrets) {
  std::vector<journal::ImportedMessage> imported;
  for (const ChatMessage& message : earlier) {
    std::string text = agent::cleaned(message.text, secrets);
    if (!message.media.empty()) {
      text += text.empty() ? "" : "\n\n";
      text += "[An attachment was left out: only the text of earlier messages is kept]";
    }
    if (trim(text).empty()) {
      continue;
    }
    if (imported.empty() && message.role != Role::user) {
      imported.push_back({opening_message()});
    }
    imported.push_back({{.id = new_id("msg"), .role = message.role, .content = {TextBlock{std::move(text)}}},
                        message.key,
                        message.digest});
  }
  return imported;
}

event::LeftOut report_of_unknown(const std::vector<const ChatMessage*>& unknown) {
  constexpr std::size_t max_ids = 20;
  constexpr std::size_t max_id_bytes = 100;
  std::vector<std::string_view> ids;
  for (const ChatMessage* message : unknown | std::views::take(max_ids)) {
    ids.push_back(head_of(message->id, max_id_bytes));
  }
  const std::string more =
      unknown.size() > max_ids ? fmt::format(" and {} more", unknown.size() - max_ids) : "";
  return {.kind = "messages",
          .reason = fmt::format("the task has its own conversation, without these earlier messages: {}{}",
                                fmt::join(ids, ", "), more)};
}

/// Losing such a note is safe, since the client then reconnects where it might have regenerated.
void note_if_possible(const std::function<void()>& write) try {
  write();
} catch (const brain::StorageError& cause) {
  log::warning("service", "a delivery could not be noted", {.extra = {{"cause", cause.what()}}});
}

}  // namespace

Chats Service::chats() {
  return {journal_, coordinator_};
}

std::string_view ChatHistory::turn_of(const json::object& message) const {
  const auto found = turn_ids.find(string_at(message, "id"));
  return found != turn_ids.end() ? std::string_view(found->second) : "";
}

Async<Reconciled> Chats::reconcile(std::string task_id, ChatPost post) {
  while (const auto task = journal_.tasks.find(task_id)) {
    const std::set<std::string> steers = waiting_steers(*task);
    auto found = co_await journal::read_off_loop_if(
        is_much(*task, post.messages), journal_, [&](brain::Database& database) -> std::optional<Reconciled> {
          // The task may have been deleted since, or have moved on.
          const auto present = journal::TaskStore(database).find(task_id);
          if (!present) {
            return std::nullopt;
          }
          return Reconciler(database, *present, journal_.redactor).reconcile(post, steers);
        });
    if (found) {
      co_return std::move(*found);
    }
  }
  co_return first_messages_in(post);
}

Async<std::optional<event::LeftOut>> Chats::find_left_out(std::string task_id,
                                                          std::span<const ChatMessage> earlier) {
  const auto task = earlier.empty() ? std::nullopt : journal_.tasks.find(task_id);
  if (!task) {
    co_return std::nullopt;
  }
  std::vector<const ChatMessage*> unknown =
      co_await journal::read_off_loop_if(is_much(*task, earlier), journal_, [&](brain::Database& database) {
        return Reconciler(database, *task, journal_.redactor).unrecognised(earlier);
      });
  if (!unknown.empty()) {
    co_await journal_.brain.read([&](brain::Database& reader) {
      const brain::Transaction snapshot(reader);
      if (const auto present = journal::TaskStore(reader).find(task_id)) {
        Reconciler(reader, *present, journal_.redactor).drop_those_held(unknown);
      }
    });
  }
  co_return unknown.empty() ? std::nullopt : std::optional(report_of_unknown(unknown));
}

Async<> Chats::with_imported(std::span<const ChatMessage> earlier,
                             std::function<Async<>(std::int64_t)> start) {
  std::vector<journal::ImportedMessage> imported = co_await off_loop(
      weight_of_chat(earlier), [&] { return as_imported(earlier, journal_.redactor.secrets()); });
  // NOLINTNEXTLINE(cppcoreguidelines-avoid-capturing-lambda-coroutines): it outlives its one call.
  co_await journal::with_hidden_task(journal_, [&](std::int64_t hidden) -> Async<> {
    co_await journal::import_messages(journal_, hidden, imported);
    co_await start(hidden);
  });
}

bool Chats::is_much(const journal::Task& task, std::span<const ChatMessage> messages) {
  return messages.size() > max_messages_compared_at_once ||
         journal::is_long_task(journal_.brain.database(), task.key);
}

std::set<std::string> Chats::waiting_steers(const journal::Task& task) {
  std::set<std::string> ids;
  const auto add = [&](const journal::TurnState& state) {
    for (const journal::record::SteerQueued& steer : state.steers) {
      ids.insert(steer.message_id);
    }
  };
  if (const journal::TurnState* running = coordinator_.state_of(task.id)) {
    add(*running);
  } else if (const auto stranded = journal_.turns.latest(task.key); stranded && !stranded->last_event_id) {
    add(journal_.turns.fold(stranded->key));
  }
  return ids;
}

void Chats::note_turn(const std::string& task_id, std::span<const ChatAlias> aliases,
                      std::optional<std::int64_t> retried) {
  const journal::Task task = journal_.tasks.find(task_id).value();
  const std::int64_t message = retried ? *retried : task.leaf.value();
  store_.add_turn(journal_.turns.latest(task.key).value().key, message);
  for (const ChatAlias& alias : aliases) {
    store_.add_version(task.key, alias.key, message, alias.digest);
  }
}

Async<std::vector<Envelope>> Chats::requests_of(journal::StoredTurn turn) {
  co_return co_await journal::read_off_loop_if(
      journal_.events.are_many_after(turn.task, turn.start_cursor), journal_, [&](brain::Database& database) {
        return journal::EventStore(database).requests(turn.task, turn.start_cursor);
      });
}

std::optional<journal::StoredTurn> Chats::turn_with_id(const std::string& task_id, std::string_view turn_id) {
  const auto task = journal_.tasks.key_of(task_id);
  return task ? journal_.turns.with_id(*task, turn_id) : std::nullopt;
}

std::optional<journal::StoredTurn> Chats::turn_with_key(const std::string& task_id,
                                                        std::string_view idempotency_key) {
  const auto task = journal_.tasks.key_of(task_id);
  return task ? journal_.turns.with_idempotency_key(*task, idempotency_key) : std::nullopt;
}

void Chats::note_delivery(const std::string& task_id, std::string_view turn_id, std::int64_t event_id) {
  note_if_possible([&] {
    if (const auto task = journal_.tasks.key_of(task_id)) {
      store_.note_delivery(*task, turn_id, event_id);
    }
  });
}

bool Chats::was_cancelled(const journal::StoredTurn& turn) {
  if (!turn.last_event_id) {
    return false;
  }
  const auto last = journal_.events.read(turn.task, *turn.last_event_id - 1, *turn.last_event_id);
  return !last.empty() && std::holds_alternative<event::TurnCancelled>(last.back().event);
}

Async<Result<ChatHistory>> Chats::history(std::string task_id) {
  ChatHistory history;
  const auto task = journal_.tasks.find(task_id);
  if (!task) {
    co_return history;
  }
  std::optional<std::string> pending_id;
  if (auto latest = journal_.turns.latest(task->key); latest && !latest->last_event_id) {
    if (const PendingRequest* pending = coordinator_.pending_request_of(task_id)) {
      pending_id = pending->id;
    }
    history.open_turn = std::move(latest);
  }
  journal::TranscriptPage page = CO_TRY(co_await journal::read_transcript(journal_, *task, {}));
  history.messages = std::move(page.messages);
  history.media = std::move(page.media);
  history.turn_ids = co_await journal_.brain.read([&](brain::Database& reader) {
    if (pending_id) {
      for (Envelope& raised :
           journal::EventStore(reader).requests(task->key, history.open_turn->start_cursor)) {
        if (std::get<event::RequestRaised>(raised.event).request_id == *pending_id) {
          history.request = std::move(raised);
        }
      }
    }
    return journal::ChatStore(reader).turn_ids(task->key);
  });
  note_if_possible([&] { store_.note_history(task->key, task->leaf.value_or(0), task->settled_event_id); });
  co_return history;
}

}  // namespace engine::service

#include "service/chats.hpp"

#include <algorithm>

#include <re2/re2.h>

#include "base/bytes.hpp"
#include "base/log.hpp"
#include "journal/transcript.hpp"
#include "service/service.hpp"

namespace engine::service {
namespace {

/// How far back a client's conversation is searched for a message that the task has.
constexpr std::size_t max_unknown_messages = 500;

/// The first of the user's messages at the end of the conversation for which `is_new` holds throughout.
std::size_t first_new(std::span<const ChatMessage> messages,
                      const std::function<bool(const ChatMessage&)>& is_new) {
  std::size_t first = messages.size() - 1;
  while (first > 0 && messages[first - 1].role == Role::user && is_new(messages[first - 1])) {
    --first;
  }
  return first;
}

/// A reply of the Engine's own is not stored if it was withdrawn or is still being written.
bool may_be_own_reply(const ChatMessage& reply) {
  static const RE2 own_id("(msg|turn)-[0-9a-f]{24}");
  return reply.text.empty() || RE2::FullMatch(reply.id, own_id);
}

/// Losing such a note is safe, since the client then reconnects where it might have regenerated.
void note_if_possible(const std::function<void()>& write) try {
  write();
} catch (const brain::StorageError& cause) {
  log::warning("service", "a delivery could not be noted", {.extra = {{"cause", cause.what()}}});
}

}  // namespace

Chats Service::chats() {
  return Chats(journal_);
}

ChatMessage::ChatMessage(std::string_view task_id, Role its_role, std::string its_id, std::string its_text,
                         std::vector<MediaBlock> its_media)
    : role(its_role),
      id(std::move(its_id)),
      text(std::move(its_text)),
      media(std::move(its_media)),
      key("msg-" + to_hex(sha256(sha256(task_id) + id).substr(0, 12))),
      digest(agent::digest_of({.message = text, .media = media})) {}

std::string_view ChatHistory::turn_of(const json::object& message) const {
  const auto found = turn_ids.find(string_at(message, "id"));
  return found != turn_ids.end() ? std::string_view(found->second) : "";
}

std::variant<RepeatedMessage, NewMessages> Chats::reconcile(const std::string& task_id,
                                                            std::span<const ChatMessage> messages,
                                                            const std::optional<std::string>& replaced_id) {
  const auto task = journal_.tasks.find(task_id);
  if (!task) {
    const std::size_t first = first_new(messages, [](const ChatMessage& /*message*/) { return true; });
    return NewMessages{.first = first, .follow_unknown_history = first > 0, .begin_task = true};
  }
  const ChatMessage& last = messages.back();
  const std::set<std::string> steers = waiting_steers(*task);
  if (steers.contains(last.key)) {
    return RepeatedMessage{.id = last.key, .turn = journal_.turns.latest(task->key)};
  }
  auto versions = store_.versions(task->key, last.key, last.id);
  std::erase_if(versions, [&](const auto& version) { return !store_.node(version.key).is_request; });
  // A client that numbers its messages uses their ids again after an edit. A message that is older than the
  // one before it is on the branch that the client has left.
  const auto previous =
      versions.empty() ? std::nullopt : last_known_request(*task, messages.first(messages.size() - 1));
  const bool reuses_id =
      std::erase_if(versions, [&](const auto& version) { return version.key < previous; }) > 0;
  if (const auto same = matching(*task, last, versions)) {
    const auto turn = latest_turn_for(*task, same->key);
    const auto was_answered_later = [&](const journal::MessageVersion& version) {
      const auto other = latest_turn_for(*task, version.key);
      return other && (!turn || other->key > turn->key);
    };
    const bool is_edit = versions.size() > 1 && std::ranges::none_of(versions, was_answered_later);
    return RepeatedMessage{.key = same->key, .id = same->id, .turn = turn, .is_edit = is_edit};
  }
  // Messages that were joined into the one that is edited are joined into its new version too.
  NewMessages added{.first = first_new(messages, [&](const ChatMessage& message) {
                      const auto known = find(*task, message);
                      return known ? !versions.empty() && known == versions.front().key
                                   : !steers.contains(message.key);
                    })};
  added.reuses_id_after = reuses_id ? previous : std::nullopt;
  const auto replaced =
      replaced_id ? find(*task, ChatMessage(task_id, Role::user, *replaced_id, "", {})) : std::nullopt;
  if (!versions.empty()) {
    added.edit_message_id = versions.front().id;
  } else if (replaced && store_.node(*replaced).is_request) {
    added.edit_message_id = store_.node(*replaced).id;
  } else {
    place(*task, messages.first(added.first), added);
  }
  return added;
}

std::optional<journal::StoredTurn> Chats::latest_turn_for(const journal::Task& task, std::int64_t message) {
  const auto turn_id = store_.latest_turn_for(message);
  return turn_id ? journal_.turns.with_id(task.key, *turn_id) : std::nullopt;
}

std::optional<journal::MessageVersion> Chats::matching(const journal::Task& task, const ChatMessage& message,
                                                       std::span<const journal::MessageVersion> versions) {
  const auto digest_as_shown = [&](const journal::MessageVersion& version) {
    Message stored = journal_.messages.find(task.key, version.id).value().message;
    journal_.messages.load_media(stored);
    agent::TurnRequest shown{.message = journal_.redactor.redact(text_of(stored))};
    for (const MediaBlock* media : blocks_of<MediaBlock>(stored)) {
      shown.media.push_back({.base64 = media->base64, .url = journal_.redactor.redact(media->url)});
    }
    return agent::digest_of(shown);
  };
  for (const journal::MessageVersion& version : versions) {
    // A message that steered a turn was changed to fit it, so only its id can tell.
    const bool has_steered = version.id == message.key;
    if (has_steered || message.digest == (version.digest ? *version.digest : digest_as_shown(version))) {
      return version;
    }
  }
  return std::nullopt;
}

std::optional<std::int64_t> Chats::find(const journal::Task& task, const ChatMessage& message) {
  const auto versions = store_.versions(task.key, message.key, message.id);
  if (versions.empty()) {
    return message.role == Role::assistant ? store_.last_message_of_turn(task.key, message.id) : std::nullopt;
  }
  const auto same = versions.size() > 1 ? matching(task, message, versions) : std::nullopt;
  return same.value_or(versions.front()).key;
}

std::optional<std::int64_t> Chats::last_known_request(const journal::Task& task,
                                                      std::span<const ChatMessage> messages) {
  for (const ChatMessage& message : std::views::reverse(messages) | std::views::take(max_unknown_messages)) {
    if (const auto known = message.role == Role::user ? find(task, message) : std::nullopt) {
      return known;
    }
  }
  return std::nullopt;
}

std::set<std::string> Chats::waiting_steers(const journal::Task& task) {
  std::set<std::string> ids;
  if (const auto turn = journal_.turns.latest(task.key); turn && !turn->last_event_id) {
    for (const journal::record::SteerQueued& steer : journal_.turns.fold(turn->key).steers) {
      ids.insert(steer.message_id);
    }
  }
  return ids;
}

void Chats::place(const journal::Task& task, std::span<const ChatMessage> earlier, NewMessages& added) {
  bool has_passed_reply = false;
  for (const ChatMessage& message : std::views::reverse(earlier) | std::views::take(max_unknown_messages)) {
    if (const auto known = find(task, message)) {
      branch_from(task, store_.node(*known), added);
      return;
    }
    added.follow_unknown_history |=
        message.role == Role::user ? has_passed_reply : !may_be_own_reply(message);
    has_passed_reply |= message.role == Role::assistant;
  }
  added.follow_unknown_history = has_passed_reply;
  added.begin_task = !task.leaf;
}

/// A client that lacks a part of the task's conversation has dropped it only if it could have had it. What
/// the backend added or rewound without a client's knowledge stays as it is.
void Chats::branch_from(const journal::Task& task, const journal::ChatNode& last_known, NewMessages& added) {
  std::optional<std::int64_t> clients = last_known.key;
  std::optional<std::int64_t> tasks = task.leaf;
  bool has_dropped_something = false;
  std::optional<std::string> first_dropped_request;
  // A message's key is above its parent's, so stepping back from the higher one finds where the two paths
  // meet.
  while (tasks && tasks != clients) {
    if (clients > tasks) {
      clients = store_.node(*clients).parent;
      continue;
    }
    const journal::ChatNode node = store_.node(*tasks);
    tasks = node.parent;
    has_dropped_something |= node.is_known_to_clients;
    const bool is_of_same_turn = node.turn == last_known.turn && node.turn != journal::no_turn;
    if (node.is_request && node.is_known_to_clients && !is_of_same_turn) {
      first_dropped_request = node.id;
    }
  }
  if (tasks == last_known.key) {
    added.edit_message_id = std::move(first_dropped_request);
  } else if (has_dropped_something) {
    added.after_message_id = store_.node(store_.end_of_reply(task.key, last_known)).id;
  }
}

void Chats::note_turn(const std::string& task_id, std::span<const ChatAlias> aliases,
                      std::optional<std::int64_t> retried) {
  const journal::Task task = journal_.tasks.find(task_id).value();
  const journal::ChatNode message = store_.node(retried ? *retried : task.leaf.value());
  store_.add_turn(journal_.turns.latest(task.key).value().key, message.key);
  for (const ChatAlias& alias : aliases) {
    store_.add_version(task.key, alias.key, alias.message_id.value_or(message.id), alias.digest);
  }
  if (std::ranges::any_of(aliases, [](const ChatAlias& alias) { return alias.message_id.has_value(); })) {
    store_.note_history(task.key, message.key, 0);
  }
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
    const journal::TurnState state = journal_.turns.fold(latest->key);
    if (const PendingRequest* pending = state.pending_request()) {
      pending_id = pending->id;
    }
    history.open_turn = std::move(latest);
  }
  journal::TranscriptPage page = CO_TRY(co_await journal::read_transcript(journal_, *task, {}));
  history.messages = std::move(page.messages);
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

#include "service/reconciler.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include <re2/re2.h>

#include "agent/intake.hpp"
#include "base/bytes.hpp"
#include "base/text.hpp"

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

/// Clients join and split a reply's texts in their own ways, so texts are compared by their lines.
std::vector<std::size_t> hashes_of_lines(std::string_view text) {
  std::vector<std::size_t> hashes;
  for (const std::string_view line : split(text, '\n')) {
    if (!trim(line).empty()) {
      hashes.push_back(std::hash<std::string_view>()(trim(line)));
    }
  }
  return hashes;
}

}  // namespace

ChatMessage::ChatMessage(std::string_view task_id, Role its_role, std::string its_id, std::string its_text,
                         std::vector<MediaBlock> its_media)
    : role(its_role),
      id(std::move(its_id)),
      text(std::move(its_text)),
      media(std::move(its_media)),
      key("msg-" + to_hex(sha256(sha256(task_id) + id).substr(0, 12))),
      digest(agent::digest_of({.message = text, .media = media})) {}

NewMessages first_messages_in(const ChatPost& post) {
  const std::size_t first = first_new(post.messages, [](const ChatMessage& /*message*/) { return true; });
  return {.first = first, .follow_unknown_history = first > 0, .begin_task = true};
}

Reconciled Reconciler::reconcile(const ChatPost& post, const std::set<std::string>& steers) {
  const std::span<const ChatMessage> messages = post.messages;
  const ChatMessage& last = messages.back();
  if (steers.contains(last.key)) {
    return RepeatedMessage{.id = last.key, .turn = turns_.latest(task_.key)};
  }
  auto versions = store_.versions(task_.key, last.key, last.id);
  std::erase_if(versions, [&](const auto& version) { return !store_.node(version.key).is_request; });
  // A client that numbers its messages uses their ids again after an edit. A message that is older than the
  // one before it is on the branch that the client has left.
  const auto previous =
      versions.empty() ? std::nullopt : last_known_request(messages.first(messages.size() - 1));
  const bool reuses_id =
      std::erase_if(versions, [&](const auto& version) { return version.key < previous; }) > 0;
  if (const auto same = matching(last, versions)) {
    const auto turn = latest_turn_for(same->key);
    const auto was_answered_later = [&](const journal::MessageVersion& version) {
      const auto other = latest_turn_for(version.key);
      return other && (!turn || other->key > turn->key);
    };
    const bool is_edit = versions.size() > 1 && std::ranges::none_of(versions, was_answered_later);
    return RepeatedMessage{.key = same->key, .id = same->id, .turn = turn, .is_edit = is_edit};
  }
  // Messages that were joined into the one that is edited are joined into its new version too.
  NewMessages added{.first = first_new(messages, [&](const ChatMessage& message) {
                      const auto known = find(message);
                      return known ? !versions.empty() && known == versions.front().key
                                   : !steers.contains(message.key);
                    })};
  added.reuses_id_after = reuses_id ? previous : std::nullopt;
  const auto replaced =
      post.replaced_id ? find(ChatMessage(task_.id, Role::user, *post.replaced_id, "", {})) : std::nullopt;
  if (!versions.empty()) {
    added.edit_message_id = versions.front().id;
  } else if (replaced && store_.node(*replaced).is_request) {
    added.edit_message_id = store_.node(*replaced).id;
  } else {
    place(messages.first(added.first), added);
  }
  return added;
}

std::optional<journal::StoredTurn> Reconciler::latest_turn_for(std::int64_t message) {
  const auto turn_id = store_.latest_turn_for(message);
  return turn_id ? turns_.with_id(task_.key, *turn_id) : std::nullopt;
}

std::optional<journal::MessageVersion> Reconciler::matching(
    const ChatMessage& message, std::span<const journal::MessageVersion> versions) {
  const auto digest_as_shown = [&](const journal::MessageVersion& version) {
    Message stored = messages_.find(task_.key, version.id).value().message;
    agent::TurnRequest shown{.message = redactor_.redact(text_of(stored))};
    for (const MediaBlock* media : blocks_of<MediaBlock>(stored)) {
      shown.media.push_back({.url = redactor_.redact(media->url), .digest = media->digest});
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

std::optional<std::int64_t> Reconciler::find(const ChatMessage& message) {
  const auto versions = store_.versions(task_.key, message.key, message.id);
  if (versions.empty()) {
    return message.role == Role::assistant ? store_.last_message_of_turn(task_.key, message.id)
                                           : std::nullopt;
  }
  const auto same = versions.size() > 1 ? matching(message, versions) : std::nullopt;
  return same.value_or(versions.front()).key;
}

std::optional<std::int64_t> Reconciler::last_known_request(std::span<const ChatMessage> messages) {
  for (const ChatMessage& message : std::views::reverse(messages) | std::views::take(max_unknown_messages)) {
    if (const auto known = message.role == Role::user ? find(message) : std::nullopt) {
      return known;
    }
  }
  return std::nullopt;
}

void Reconciler::place(std::span<const ChatMessage> earlier, NewMessages& added) {
  bool has_passed_reply = false;
  for (const ChatMessage& message : std::views::reverse(earlier) | std::views::take(max_unknown_messages)) {
    if (const auto known = find(message)) {
      branch_from(store_.node(*known), added);
      return;
    }
    added.follow_unknown_history |=
        message.role == Role::user ? has_passed_reply : !may_be_own_reply(message);
    has_passed_reply |= message.role == Role::assistant;
  }
  added.follow_unknown_history = has_passed_reply;
  added.begin_task = !task_.leaf;
}

/// A client that lacks a part of the task's conversation has dropped it only if it could have had it. What
/// the backend added or rewound without a client's knowledge stays as it is.
void Reconciler::branch_from(const journal::ChatNode& last_known, NewMessages& added) {
  std::optional<std::int64_t> clients = last_known.key;
  std::optional<std::int64_t> tasks = task_.leaf;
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
    added.after_message_id = store_.node(store_.end_of_reply(task_.key, last_known)).id;
  }
}

std::vector<const ChatMessage*> Reconciler::unrecognised(std::span<const ChatMessage> messages) {
  std::vector<const ChatMessage*> found;
  for (const ChatMessage& message : messages) {
    const auto is_same = [&](const journal::MessageVersion& version) {
      return version.digest.value_or(message.digest) == message.digest;
    };
    const bool is_own_reply = message.role == Role::assistant && may_be_own_reply(message);
    if (!is_own_reply && std::ranges::none_of(store_.versions(task_.key, message.key, message.id), is_same)) {
      found.push_back(&message);
    }
  }
  return found;
}

void Reconciler::drop_those_held(std::vector<const ChatMessage*>& messages) {
  std::map<Role, std::unordered_set<std::size_t>> lines;
  std::set<std::string> media;
  messages_.walk_back(task_.leaf, [&](const journal::StoredMessage& stored) {
    for (const std::size_t hash : hashes_of_lines(text_of(stored.message))) {
      lines[stored.message.role].insert(hash);
    }
    for (const MediaBlock* piece : blocks_of<MediaBlock>(stored.message)) {
      media.insert(piece->digest + piece->url);
    }
    return true;
  });
  const auto is_held = [&](const MediaBlock& piece) {
    return media.contains(piece.base64 ? to_hex(sha256(*piece.base64)) : piece.url);
  };
  std::erase_if(messages, [&](const ChatMessage* message) {
    return std::ranges::all_of(hashes_of_lines(agent::cleaned(message->text, redactor_.secrets())),
                               [&](std::size_t hash) { return lines[message->role].contains(hash); }) &&
           std::ranges::all_of(message->media, is_held);
  });
}

}  // namespace engine::service

#pragma once

// Reads and rewrites the journal's rows for an erasure. Call these inside a transaction, and scrub the brain
// once it is committed.
//
// They also run on the copies that earlier releases left, so they use only what format 10 has.

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "brain/database.hpp"
#include "types/event.hpp"
#include "types/message.hpp"

namespace engine::journal {

struct MessageNode {
  std::string id;
  std::optional<std::int64_t> parent;
  /// 0 for a fork's copy.
  std::int64_t turn = 0;
  std::string turn_id;
  Role role = Role::user;
  /// The user wrote it. Other messages with that role are the Engine's, or a sub-agent's assignment.
  bool is_request = false;
  Time created_at;
};

/// A task's messages on every branch, by key. A parent comes before its children.
using MessageNodes = std::map<std::int64_t, MessageNode>;

struct MessageBody {
  json::array blocks;
  /// Null unless the model's view of the conversation changed at this message.
  json::value view;

  bool operator==(const MessageBody&) const = default;
};

struct TaskOutline {
  std::string id;
  std::optional<std::int64_t> leaf;
  std::optional<std::int64_t> open_turn;
  std::vector<std::int64_t> sub_agents;
  MessageNodes messages;
};

TaskOutline read_outline(brain::Database& database, std::int64_t task);
MessageBody read_body(brain::Database& database, std::int64_t message);
void write_body(brain::Database& database, std::int64_t message, const MessageBody& body);
/// Call this after messages have changed, since signed reasoning is valid only after those that it followed.
void void_signed_reasoning(brain::Database& database, std::int64_t task);

/// Lets `edit` change each event of the one commit that ends with `last_id`, if the task still has that. It
/// does not work on a copy in format 10.
void edit_commit(brain::Database& database, std::int64_t task, std::int64_t last_id,
                 const std::function<void(Event&)>& edit);

std::vector<std::int64_t> tasks_that_recalled(brain::Database& database, std::string_view item_id);
/// The ids of the items that were shown in the tasks which hold this message.
std::vector<std::string> items_recalled_with(brain::Database& database, std::string_view message_id);
/// The task gets the current soul at its next turn.
void drop_soul(brain::Database& database, std::int64_t task);
std::vector<std::int64_t> tasks_with_in_soul(brain::Database& database, std::string_view text);

/// A reply that is still streaming can write erased text again. These store the fingerprints of that text, so
/// that it can be erased once more when the turn ends.
void add_pending_erasure(brain::Database& database, std::int64_t turn,
                         std::span<const std::int64_t> fingerprints);
std::int64_t count_pending_erasure(brain::Database& database, std::int64_t turn);
std::set<std::int64_t> pending_erasure(brain::Database& database, std::int64_t turn);
void drop_pending_erasure(brain::Database& database, std::int64_t turn);
/// A turn that a fault ended with an erasure still pending, if there is one.
std::optional<std::int64_t> uncleared_turn(brain::Database& database);

/// A later task may have the same id, so both must match.
std::optional<std::int64_t> find_task(brain::Database& database, std::string_view id, Time created_at);
/// Maps the id of each message that other tasks share to the id of the oldest of those tasks.
std::map<std::string, std::string> forks_by_message(brain::Database& database, std::int64_t task);
/// Deletes one part of an attachment. Returns whether all of it is gone.
bool delete_some_media(brain::Database& database, std::string_view digest);
/// Also deletes the task's messages, its events and the media that no other task uses, all in one go. That
/// suits a copy of the brain. The event loop uses `drop_hidden_task`.
void delete_task(brain::Database& database, std::int64_t task);

}  // namespace engine::journal

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "brain/transaction.hpp"
#include "journal/follower.hpp"
#include "journal/journal.hpp"
#include "journal/task_labels.hpp"
#include "security/result_secrets.hpp"
#include "types/event.hpp"

namespace engine::journal {

/// The parts of a large entry as they are stored. Its events are masked already.
struct EncodedEntry {
  std::vector<std::string> records;
  /// Empty for a message with media, whose digests are not known yet.
  std::vector<std::string> messages;
  std::string events;
};

/// What one commit adds to a turn: all of it or nothing.
struct Entry {
  std::vector<Record> records;
  /// Added to the newest message, before `messages`.
  std::vector<ContextBlock> context;
  /// Appended to the conversation; those without an id get one.
  std::vector<Message> messages;
  /// See HistoryEntry.
  std::int64_t context_tokens = 0;
  /// Replaces the model's view from this point in the conversation on.
  std::optional<ContextView> view;
  std::vector<Event> events;
  bool closes_turn = false;
  /// The turn that it closes has been cleared of what was forgotten while it ran.
  bool is_cleared = false;
  brain::Durability durability = brain::Durability::written;
  /// Other writes that belong in the same commit. It is called last.
  std::function<void()> in_same_commit;
  /// See TurnLog::prepare.
  std::optional<EncodedEntry> encoded;
};

struct Branch {
  /// The key of the last message that stays, if any does.
  std::optional<std::int64_t> leaf;
  /// The message that is replaced or run again.
  std::string message_id;
};

struct NewTurn {
  std::string task_id;
  json::value agent;
  /// A hidden task that holds the conversation so far. Like a fork's copies, its messages belong to no turn.
  std::optional<std::int64_t> earlier_task;
  /// Clients are told of these as the turn starts.
  std::vector<event::LeftOut> left_out;
  /// The user's message. Without one, the turn answers the conversation as it stands.
  std::vector<Block> content;
  /// See record::ContextGiven.
  std::string context;
  /// Replaces the task's time zone.
  std::optional<std::string> timezone;
  /// Replaces the task's folders.
  WorkspaceChoice workspace;
  /// Replaces what the task may do with memory.
  std::optional<MemoryAccess> memory;
  /// Replaces the task's title and metadata.
  std::optional<Labels> labels;
  /// Set for an edit or a retry, which goes on from an earlier message.
  std::optional<Branch> branch;
  TurnOptions options;
  std::optional<std::string> idempotency_key;
  std::string request_digest;
  /// See Entry.
  std::function<void()> in_same_commit;
};

/// The only writer of an open turn. State, history and followers move on only after a commit has succeeded,
/// so a StorageError leaves all as it was.
class TurnLog : public TurnEvents {
 public:
  /// Accepts a user's message, synced to disk, and opens its turn.
  static std::unique_ptr<TurnLog> begin(Journal& journal, NewTurn turn);
  /// Resumes a turn that is open in the brain.
  static std::unique_ptr<TurnLog> reopen(Journal& journal, StoredTurn turn);

  /// A log whose commits change only its own state and history, to find out what a turn would do.
  static std::unique_ptr<TurnLog> draft(Journal& journal, Task task, StoredTurn turn, History history);

  TurnLog(Journal& journal, Task task, StoredTurn turn, TurnState state);

  /// Opens the log of the sub-agent that `call_id` starts, or reopens it after a restart. Its tool events and
  /// usage go to the root turn in the same commits. It is never closed, and is deleted when the root turn
  /// ends.
  std::unique_ptr<TurnLog> sub_log(const std::string& call_id, NewTurn turn);

  /// If the entry is large, masks and encodes it on a worker, which leaves `commit` only the writing. Other
  /// commits may come in between. Its records, messages and events must not change afterwards.
  Async<> prepare(Entry& entry);
  void commit(Entry entry);
  void emit(Event event) override;

  /// Ends the followers' streams and leaves the turn open in the brain. They are told of `error`, if there is
  /// one.
  void abandon(const std::optional<Error>& error);

  [[nodiscard]] Journal& journal() const { return journal_; }
  [[nodiscard]] const Task& task() const { return task_; }
  [[nodiscard]] const StoredTurn& turn() const { return turn_; }
  [[nodiscard]] const TurnState& state() const { return state_; }
  [[nodiscard]] const std::shared_ptr<TurnFeed>& feed() const { return feed_; }
  [[nodiscard]] bool was_reopened() const { return was_reopened_; }
  /// Empty unless this is a sub-agent's log.
  [[nodiscard]] const std::string& parent_call_id() const { return parent_call_id_; }
  /// Read on first use, and again after an erasure. Otherwise it is kept up to date.
  const History& history();
  /// Does the reading that `history` and `result_secrets` would otherwise do, on a worker if there is much.
  Async<> read_ahead();
  /// Call this after an image has been prepared, so that the history has the copy.
  void reload_image(const std::string& digest);
  /// The secrets in the history's tool results. Each call updates and returns the same object.
  const security::ResultSecrets& result_secrets();
  /// Call this after rewriting a stored message. It invalidates the reference that `history` returned.
  void reread_history() { erasures_seen_.reset(); }

 private:
  void commit_with_root(Entry entry);
  /// Masks the events and gives them ids. `author` is this log, or that of the sub-agent whose events these
  /// are.
  std::vector<Envelope> to_envelopes(std::vector<Event> events, TurnLog& author, bool are_masked = false);
  /// Returns the new leaf.
  std::optional<std::int64_t> write(Entry& entry, std::span<const Envelope> events);
  /// What a record changes in the other tables.
  void write_effects_of(const Record& record);
  [[nodiscard]] bool is_history_current() const;
  void advance_history(Entry& entry);
  void advance(Entry entry, std::vector<Envelope> events, std::optional<std::int64_t> leaf);

  Journal& journal_;
  Task task_;
  StoredTurn turn_;
  TurnState state_;
  std::optional<History> history_;
  security::ResultSecrets result_secrets_;
  /// The positions in the history that `result_secrets_` covers.
  std::optional<std::pair<std::int64_t, std::int64_t>> results_read_;
  bool was_reopened_ = false;
  bool is_draft_ = false;
  TurnLog* root_ = nullptr;
  std::string parent_call_id_;
  /// The journal's count when the history was read.
  std::optional<std::int64_t> erasures_seen_;
  std::shared_ptr<TurnFeed> feed_ = std::make_shared<TurnFeed>();
};

}  // namespace engine::journal

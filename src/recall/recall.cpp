#include "recall/recall.hpp"

#include <algorithm>

#include "agent/context/compaction.hpp"
#include "base/text.hpp"
#include "journal/branches.hpp"
#include "recall/forgetting/steps.hpp"
#include "recall/memory_lines.hpp"
#include "recall/retrieval.hpp"
#include "recall/selection.hpp"
#include "recall/soul_prompt.hpp"
#include "recall/turn_episodes.hpp"
#include "recall/working_notes.hpp"

namespace engine::recall {
namespace {

constexpr std::int64_t max_recalled_tokens = 2000;
constexpr std::int64_t recall_parts_of_window = 16;
constexpr std::int64_t notes_parts_of_window = 6;

/// The ids of the messages on the turn's own branch that have notes.
Async<std::set<std::string>> noted_messages(agent::Turn& turn, memory::Memory& memory) {
  const std::vector<memory::Note> versions = memory.working().versions(turn.task_id());
  if (versions.empty()) {
    co_return std::set<std::string>();
  }
  const std::int64_t task = turn.log->task().key;
  const std::int64_t leaf = turn.log->task().leaf.value();
  const bool is_long = journal::is_long_task(turn.journal.brain.database(), task);
  co_return co_await journal::read_off_loop_if(is_long, turn.journal, [&](brain::Database& database) {
    return messages_with_notes(database, task, leaf, versions);
  });
}

/// The notes on the turn's own branch. A note from another branch would be stored in a message that it does
/// not follow from, where erasing its source would not find it.
std::vector<memory::Note> current_notes(agent::Turn& turn, memory::Memory& memory, const Message& newest,
                                        const std::set<std::string>& on_branch) {
  if (on_branch.empty()) {
    return {};
  }
  std::vector<memory::Note> versions = memory.working().versions(turn.task_id());
  std::erase_if(versions, [&](const memory::Note& note) {
    const bool is_of_retried_answer =
        written_at(note) > newest.created_at && written_at(note) < turn.log->turn().started_at;
    return !on_branch.contains(note.message_id) || is_of_retried_answer;
  });
  return memory.working().newest_of(versions);
}

void add_recalled(journal::Entry& entry, agent::Turn& turn, memory::Memory& memory,
                  const memory::SearchResults& found) {
  if (!turn.memory.recall) {
    return;
  }
  Selection selection =
      select_memories(memory.knowledge().current_rules(turn.memory.scope), found, turn.log->history(),
                      std::min(max_recalled_tokens, agent::input_limit(turn) / recall_parts_of_window));
  if (turn.parent == nullptr && (!selection.report.empty() || found.degraded)) {
    entry.events.emplace_back(event::MemoryRetrieved{std::move(selection.report), found.degraded});
  }
  if (selection.lines.empty()) {
    return;
  }
  entry.context.push_back({std::string(recall_source), memory_block(selection.lines)});
  entry.in_same_commit = [&turn, ids = std::move(selection.item_ids)] {
    for (const std::string& id : ids) {
      turn.journal.tasks.add_recall(turn.root().log->task().key, id);
    }
  };
}

}  // namespace

Async<> Recall::prepare(agent::Turn& turn) {
  co_await wait_for_erasure(memory_, journal_);
  turn.system_prompt += soul_prompt(turn, memory_);
}

Async<> Recall::before_model(agent::Turn& turn) {
  co_await wait_for_erasure(memory_, journal_);
  drop_outdated_entries(turn, memory_);
  const journal::History& history = turn.log->history();
  if (const bool is_hidden = !history.view.hidden_sources.empty(); is_hidden == turn.memory.recall) {
    journal::ContextView view = history.view;
    view.hidden_sources.assign(turn.memory.recall ? 0 : 1, std::string(recall_source));
    view.rewritten_before = history.end();
    turn.log->commit({.view = std::move(view)});
  }
}

Async<> Recall::preview(agent::Turn& turn) {
  // A task that has no soul yet is given one, which must not last.
  const brain::Transaction rolled_back(journal_.brain.database());
  turn.system_prompt += soul_prompt(turn, memory_);
  co_return;
}

Async<> Recall::before_end(agent::Turn& turn, agent::Outcome& /*outcome*/) {
  if (const auto last = co_await store_episodes_ahead(turn, memory_)) {
    stored_ahead_[turn.log->turn().key] = *last;
  }
}

void Recall::on_close(agent::Turn& turn) {
  const auto stored = stored_ahead_.extract(turn.log->turn().key);
  store_episodes(turn, memory_, stored ? stored.mapped() : 0);
}

Async<> Recall::add_context(agent::Turn& turn) {
  co_await wait_for_erasure(memory_, journal_);
  const journal::History& history = turn.log->history();
  const auto newest = history.entries.back().message;
  std::string text = newest->role == Role::user ? text_of(*newest) : "";
  const bool is_root = turn.parent == nullptr;
  const bool is_new = is_root && !text.empty() && turn.state().recalled_for != newest->id;
  const bool may_lack_rules =
      turn.state().last_reply_id.empty() || history.view.rewritten_before == history.end();
  if (newest->role == Role::assistant || (!is_new && !may_lack_rules)) {
    co_return;
  }
  std::set<std::string> noted;
  if (is_root) {
    noted = co_await noted_messages(turn, memory_);
    co_await wait_for_erasure(memory_, journal_);
  }
  add_profile_changes(turn, memory_);
  const memory::SearchResults found = is_new && turn.memory.recall
                                          ? co_await retrieve(turn, memory_, std::move(text))
                                          : memory::SearchResults();
  journal::Entry entry;
  if (auto notes = is_root
                       ? notes_not_shown(current_notes(turn, memory_, *newest, noted), turn.log->history(),
                                         agent::input_limit(turn) / notes_parts_of_window)
                       : std::nullopt) {
    entry.context.push_back(std::move(*notes));
  }
  if (is_new) {
    entry.records.emplace_back(journal::record::Recalled{newest->id});
  }
  if (turn.memory.recall) {
    add_recalled(entry, turn, memory_, found);
  }
  if (is_new || !entry.context.empty()) {
    turn.log->commit(std::move(entry));
  }
}

}  // namespace engine::recall

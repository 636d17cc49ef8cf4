#include "recall/forgetting/brain_erasure.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "brain/schema.hpp"
#include "journal/message_store.hpp"
#include "journal/past_steps.hpp"
#include "llm/ledger.hpp"
#include "memory/profile.hpp"
#include "memory/wording.hpp"
#include "observability/event_table.hpp"
#include "recall/forgetting/distinctive_values.hpp"
#include "recall/forgetting/turn_traffic.hpp"

namespace engine::recall {
namespace {

// These flags are stored among an open turn's pending fingerprints, and record the turn's exposure.
constexpr std::int64_t has_seen_flag = 0;
constexpr std::int64_t is_forgotten_flag = 1;

bool has_only_marks(std::string_view text) {
  return std::ranges::all_of(memory::placed_words(text), [](const memory::PlacedWord& word) {
    return erased_text.contains("[" + word.text + "]");
  });
}

/// Follows the records from a target to all that holds it. Cutting a reply changes its episode, which other
/// tasks may have recalled in turn, so tasks are visited until none is left.
class Sweep {
 public:
  Sweep(const BrainStores& stores, Target target)
      : stores_(stores), database_(stores.database), result_{.target = std::move(target)} {}

  void forget_target() {
    Target& target = result_.target;
    for (const std::string& id : target.message_ids) {
      queue(journal::MessageStore(database_).tasks_with(id));
    }
    for (const std::int64_t task : queue_) {
      target.message_ids.merge(
          replies_to(journal::read_outline(database_, task).messages, target.message_ids));
    }
    for (const std::string& id : target.source_ids) {
      add_same_facts(id);
    }
    for (const memory::ItemRecord& item : erase(target.item_ids, target.message_ids)) {
      add_traces(item);
    }
    for (const std::string& id : target.message_ids) {
      database_.execute("DELETE FROM learning_feedback WHERE message_id = ?", {id});
    }
    const Exposure source{.has_seen = true, .turn = Exposure::Turn::source};
    for (const std::string& id : target.source_ids) {
      const std::vector<std::int64_t> tasks = journal::MessageStore(database_).tasks_with(id);
      queue(tasks);
      if (tasks.empty()) {
        // An import brings items without their messages.
        cut_items_of(id, source, Author::user, /*is_in_journal=*/false);
      }
    }
  }

  /// Returns the items that were erased.
  std::vector<memory::ItemRecord> erase(const std::set<std::string>& item_ids,
                                        const std::set<std::string>& message_ids) {
    memory::Erasure erasure = stores_.forgetting.erase(item_ids, message_ids);
    for (const memory::ItemRecord& item : erasure.erased) {
      result_.changes.items_erased.insert(item.id);
      follow(item, Traces::ItemFate::erased);
    }
    // A person's line lists their aliases and relationships, so it is out of date.
    for (const std::string& id : erasure.changed_people) {
      follow({.id = id, .kind = memory::ItemKind::person}, Traces::ItemFate::erased);
    }
    result_.changes.items_changed.merge(erasure.changed);
    return std::move(erasure.erased);
  }

  void visit_open_turn(std::int64_t task, Exposure exposure) {
    is_turn_ending_ = true;
    recallers_.insert(task);
    visit(task, std::move(exposure));
    is_turn_ending_ = false;
  }

  BrainErasure finish() {
    while (!queue_.empty()) {
      visit(queue_.extract(queue_.begin()).value(), std::nullopt);
    }
    BrainChanges& changes = result_.changes;
    for (const std::string& id : changes.items_erased) {
      changes.items_changed.erase(id);
      changes.items_passed.erase(id);
    }
    // A provider's error can quote any conversation.
    observability::EventTable(database_).drop_messages();
    return std::move(result_);
  }

  BrainErasure& result() { return result_; }

 private:
  void queue(const std::vector<std::int64_t>& tasks) { queue_.insert(tasks.begin(), tasks.end()); }

  void add_same_facts(const std::string& message_id) {
    for (const memory::ItemKey key : memory::items_linked_to(database_, message_id)) {
      if (const memory::ItemRecord item = memory::read_record(database_, key);
          item.kind == memory::ItemKind::fact && result_.target.fact_texts.contains(item.text)) {
        result_.target.item_ids.insert(item.id);
      }
    }
  }

  /// For an item that goes with a forgotten message.
  void add_traces(const memory::ItemRecord& item) {
    Target& target = result_.target;
    if (item.kind == memory::ItemKind::episode || target.item_ids.contains(item.id)) {
      return;
    }
    target.traces.add_runs(item.text);
    const bool is_name = item.kind == memory::ItemKind::person || item.kind == memory::ItemKind::alias;
    if (const std::string& value = is_name ? item.text : item.value; is_distinctive(value)) {
      target.traces.add_value(value);
    }
  }

  /// Such a task has never seen the item, even if it has the same words.
  bool is_in_other_scope(memory::ItemKey item, std::int64_t task) {
    const auto scope = soul_scopes_.find(item);
    return scope != soul_scopes_.end() &&
           database_.query("SELECT 1 FROM tasks WHERE key = ? AND memory_scope != ?", {task, scope->second})
               .next();
  }

  /// The scope of each change to the soul that has one.
  std::map<memory::ItemKey, std::string> read_soul_scopes() {
    std::map<memory::ItemKey, std::string> scopes;
    // A copy in format 10 has no scopes.
    if (brain::has_column(database_, "memory_items", "scope")) {
      for (brain::Rows rows = database_.query("SELECT key, scope FROM memory_soul_changes CROSS JOIN "
                                              "memory_items ON key = item WHERE scope != ''");
           rows.next();) {
        scopes[rows.integer(0)] = rows.text(1);
      }
    }
    return scopes;
  }

  /// Queues the tasks that were shown the item.
  void follow(const memory::ItemRecord& item, Traces::ItemFate fate) {
    result_.target.traces.add_item(item.id, fate);
    const std::vector<std::int64_t> tasks = journal::tasks_that_recalled(database_, item.id);
    recallers_.insert(tasks.begin(), tasks.end());
    queue(tasks);
    if (profile_items_.contains(item.key)) {
      // A copy names an entry by its id. The same words in another copy may be another scope's own entry.
      had_it_in_soul_.insert(tasks.begin(), tasks.end());
      if (!tasks.empty()) {
        journal::drop_souls_with(database_, item.id);
      }
    } else if (item.kind == memory::ItemKind::soul_change) {
      std::vector<std::int64_t> with_soul = journal::drop_souls_with(database_, item.text);
      std::erase_if(with_soul, [&](std::int64_t task) { return is_in_other_scope(item.key, task); });
      had_it_in_soul_.insert(with_soul.begin(), with_soul.end());
      queue(with_soul);
    }
  }

  void visit(std::int64_t task, std::optional<Exposure> of_open_turn) {
    const Target& target = result_.target;
    const journal::TaskOutline outline = journal::read_outline(database_, task);
    TaskChanges& changes = result_.changes.tasks[outline.id];
    const WalkOptions options{.at_start = {.has_seen = had_it_in_soul_.contains(task)},
                              .has_recalled = recallers_.contains(task),
                              .of_open_turn = std::move(of_open_turn),
                              .notes = notes_of(outline.id)};
    CensoredConversation conversation =
        censor_conversation(database_, task, outline, target, options, changes);
    censor_events(database_, task, outline, target, conversation, changes);
    censor_records(database_, task, outline, target, conversation);
    changes.title_changed = cut_title(task, conversation) || changes.title_changed;
    for (const std::int64_t sub_agent : outline.sub_agents) {
      visit_sub_agent(sub_agent, conversation.at_leaf);
    }
    erase_past_steps(task, conversation);
    save_notes(outline.id, conversation.notes);
    result_.outputs[outline.id].merge(conversation.outputs);
    if (outline.open_turn && !is_turn_ending_) {
      defer(*outline.open_turn, conversation.at_leaf);
    }
    for (const auto& [key, node] : outline.messages) {
      const Exposure& exposure = conversation.exposures.at(key);
      const bool is_cut = conversation.cut_messages.contains(key) || exposure.turn == Exposure::Turn::source;
      if (is_cut && exposure.turn != Exposure::Turn::forgotten) {
        cut_items_of(node.id, exposure, node.is_request ? Author::user : Author::model,
                     /*is_in_journal=*/true);
        cut_feedback_on(node.id, exposure);
      }
    }
  }

  /// Applications make a title from the conversation, so it is cut like a later reply.
  bool cut_title(std::int64_t task, const CensoredConversation& conversation) {
    const auto has_seen = [](const auto& entry) { return entry.second.has_seen; };
    const Exposure later{.has_seen = std::ranges::any_of(conversation.exposures, has_seen),
                         .supplied = conversation.at_leaf.supplied};
    return journal::edit_title(database_, task, [&](std::string_view title) {
      return journal::censored(title, cutter_for(result_.target, later, Author::model));
    });
  }

  /// They serve only recordings, which a cut text would make wrong. So if any of them may hold the target,
  /// all lose their text.
  void erase_past_steps(std::int64_t task, const CensoredConversation& conversation) {
    const Traces& traces = result_.target.traces;
    bool may_hold_target = std::ranges::any_of(
        conversation.exposures, [](const auto& entry) { return entry.second.turn != Exposure::Turn::other; });
    const auto shows_item = [&](std::string_view line) {
      return traces.fate_of(item_shown_by(line)) != Traces::ItemFate::kept;
    };
    const journal::Cutter search = [&](std::string_view text) {
      may_hold_target = may_hold_target || std::ranges::any_of(split(text, '\n'), shows_item) ||
                        !traces.find(text, Traces::Search::runs_and_values, {}).empty();
      return std::vector<journal::Cut>();
    };
    journal::PastSteps steps(database_);
    for (journal::PastStep& step : steps.of_task(task)) {
      json::value body = std::move(step.body);
      journal::censor_value(body, search);
    }
    if (may_hold_target) {
      for (const std::int64_t key : steps.keys_with_text(task)) {
        steps.erase_text(key);
      }
    }
  }

  void visit_sub_agent(std::int64_t task, const Exposure& of_root) {
    const journal::TaskOutline outline = journal::read_outline(database_, task);
    TaskChanges unseen;
    censor_records(
        database_, task, outline, result_.target,
        censor_conversation(database_, task, outline, result_.target, {.at_start = of_root}, unseen));
  }

  const std::vector<memory::Note>& notes_of(const std::string& task_id) {
    const auto known = notes_.find(task_id);
    return known != notes_.end() ? known->second : notes_[task_id] = stores_.notes.versions(task_id);
  }

  void save_notes(const std::string& task_id, const std::vector<memory::Note>& notes) {
    notes_[task_id] = notes;
    // They are written even if none has changed, which drops those that have expired.
    if (stores_.writes_notes) {
      stores_.notes.erase_task(task_id);
      std::ranges::for_each(notes, [&](const memory::Note& note) { stores_.notes.write(task_id, note); });
    }
  }

  void defer(std::int64_t turn, const Exposure& exposure) {
    Fingerprints pending;
    std::ranges::set_difference(result_.target.traces.fingerprints(), exposure.supplied,
                                std::inserter(pending, pending.end()));
    if (exposure.has_seen) {
      pending.insert(has_seen_flag);
    }
    if (exposure.turn == Exposure::Turn::forgotten) {
      pending.insert(is_forgotten_flag);
    }
    journal::add_pending_erasure(database_, turn, pending);
  }

  /// The message's episode, the summaries that cover it and the quotations from it lose what it has lost.
  void cut_items_of(const std::string& message_id, const Exposure& exposure, Author author,
                    bool is_in_journal) {
    const journal::Cutter own = cutter_for(result_.target, exposure, author);
    std::set<std::string> cut_entries;
    for (const memory::ItemKey key : memory::items_linked_to(database_, message_id)) {
      const memory::ItemRecord item = memory::read_record(database_, key);
      const auto source = std::ranges::find(item.sources, message_id, &memory::Source::message_id);
      const bool is_source = source != item.sources.end();
      if (profile_items_.contains(key)) {
        // An entry is the user's exact words, and would mislead with a part of them missing.
        if (const std::string& words = item.sources.front().quotation;
            !words.empty() && journal::censored(words, own) != words) {
          cut_entries.insert(item.id);
        }
      } else if (is_source && !source->quotation.empty()) {
        cut_quotation(item, *source, own);
      }
      if (item.is_verbatim && is_source) {
        rewrite(item, journal::censored(item.text, own));
      } else if (item.kind == memory::ItemKind::episode && (!item.is_verbatim || !is_in_journal)) {
        rewrite(item, journal::censored(item.text, cutter_for(result_.target, exposure, Author::model)));
      }
    }
    if (!cut_entries.empty()) {
      erase(cut_entries, {});
    }
  }

  void cut_quotation(const memory::ItemRecord& item, const memory::Source& source,
                     const journal::Cutter& cutter) {
    const std::string quotation = journal::censored(source.quotation, cutter);
    if (quotation == source.quotation) {
      return;
    }
    stores_.forgetting.rewrite_quotation(item.key, source.message_id, quotation);
    result_.changes.items_changed.insert(item.id);
    // A rule is stored as the user's whole sentence. It stays, without the forgotten value.
    if (item.text == source.quotation && item.kind != memory::ItemKind::episode) {
      std::string text = item.text;
      for (const Statement& statement : result_.target.statements) {
        text = journal::censored(text, std::bind_front(&Statement::find_value, &statement));
      }
      rewrite(item, text);
    }
  }

  void rewrite(const memory::ItemRecord& item, const std::string& text) {
    if (text == item.text) {
      return;
    }
    if (item.kind == memory::ItemKind::episode && has_only_marks(text)) {
      erase({item.id}, {});
      return;
    }
    stores_.forgetting.rewrite(item.key, text);
    result_.target.new_texts[item.id] = text;
    result_.changes.items_changed.insert(item.id);
    follow(item, Traces::ItemFate::changed);
  }

  void cut_feedback_on(const std::string& message_id, const Exposure& exposure) {
    std::map<std::string, std::string> comments;
    for (brain::Rows rows =
             database_.query("SELECT id, comment FROM learning_feedback WHERE message_id = ?", {message_id});
         rows.next();) {
      comments[rows.text(0)] =
          journal::censored(rows.view(1), cutter_for(result_.target, exposure, Author::model));
    }
    for (const auto& [id, comment] : comments) {
      database_.execute("UPDATE learning_feedback SET comment = ? WHERE id = ?", {comment, id});
    }
  }

  const BrainStores& stores_;
  brain::Database& database_;
  BrainErasure result_;
  /// They are read first, since an erased item no longer tells.
  std::set<memory::ItemKey> profile_items_ = memory::profile_items(database_);
  std::map<memory::ItemKey, std::string> soul_scopes_ = read_soul_scopes();
  std::set<std::int64_t> queue_;
  std::set<std::int64_t> recallers_;
  std::set<std::int64_t> had_it_in_soul_;
  /// By task id, as they stand in this sweep.
  std::map<std::string, std::vector<memory::Note>> notes_;
  bool is_turn_ending_ = false;
};

/// The Learning Centre reads a message only in the task that wrote it. The messages that it has
/// not read yet are queued under the fork instead.
void pass_on_unread_messages(brain::Database& database, std::int64_t task,
                             const std::map<std::string, std::string>& heirs, Time now) {
  for (const auto& [message_id, heir] : heirs) {
    const int added = database.execute(R"(
        INSERT OR IGNORE INTO learning_passed_over
        SELECT copy.task, copy.key, copy.id FROM messages AS own CROSS JOIN messages AS copy USING (id)
        WHERE own.id = ?1 AND own.task = ?2 AND copy.task = (SELECT key FROM tasks WHERE id = ?3) AND (
          (own.turn != 0 AND own.key > coalesce((SELECT learned_to FROM learning_tasks WHERE task = ?2), 0))
          OR EXISTS (SELECT 1 FROM learning_passed_over WHERE task = ?2 AND message = own.key)))",
                                       {message_id, task, heir});
    if (added > 0) {
      database.execute(R"(
          INSERT INTO learning_tasks (task, waiting_since) SELECT key, ?2 FROM tasks WHERE id = ?1
          ON CONFLICT (task) DO UPDATE SET waiting_since = coalesce(waiting_since, ?2), news = news + 1)",
                       {heir, now});
    }
  }
}

}  // namespace

BrainErasure forget_in(const BrainStores& stores, Target target) {
  Sweep sweep(stores, std::move(target));
  sweep.forget_target();
  return sweep.finish();
}

BrainErasure delete_task_in(const BrainStores& stores, const std::string& task_id, Time created_at,
                            Time now) {
  brain::Database& database = stores.database;
  const auto task = journal::find_task(database, task_id, created_at);
  if (!task) {
    return {};
  }
  Sweep sweep(stores, {});
  TaskChanges& own = sweep.result().changes.tasks[task_id];
  for (const auto& [key, node] : journal::read_outline(database, *task).messages) {
    own.messages_erased.insert(node.id);
  }
  for (const memory::Note& note : stores.notes.versions(task_id)) {
    own.notes.insert(note.key);
  }
  own.events = journal::event_ids_of(database, *task);
  sweep.result().outputs[task_id].unnamed = {.has_seen = true, .turn = Exposure::Turn::forgotten};

  const std::map<std::string, std::string> heirs = journal::forks_by_message(database, *task);
  memory::TaskItems items = stores.forgetting.release_task(task_id, heirs);
  sweep.result().changes.items_passed = std::move(items.passed);
  pass_on_unread_messages(database, *task, heirs, now);
  journal::delete_task(database, *task);
  while (llm::forget_task_usage(database, task_id)) {
  }
  if (stores.writes_notes) {
    stores.notes.erase_task(task_id);
  }
  sweep.erase(items.item_ids, items.message_ids);
  return sweep.finish();
}

BrainErasure clear_open_turn(const BrainStores& stores, std::int64_t task, Fingerprints pending) {
  Exposure exposure{.has_seen = pending.erase(has_seen_flag) > 0};
  if (pending.erase(is_forgotten_flag) > 0) {
    exposure.turn = Exposure::Turn::forgotten;
  }
  Sweep sweep(stores, {.traces = Traces(std::move(pending))});
  sweep.visit_open_turn(task, std::move(exposure));
  return sweep.finish();
}

}  // namespace engine::recall

#include "recall/forgetting/brain_erasure.hpp"

#include <algorithm>
#include <ranges>

#include "base/text.hpp"
#include "brain/schema.hpp"
#include "journal/message_store.hpp"
#include "journal/past_steps.hpp"
#include "memory/profile.hpp"
#include "memory/wording.hpp"
#include "recall/forgetting/distinctive_values.hpp"
#include "recall/forgetting/stored_rules.hpp"
#include "recall/forgetting/turn_traffic.hpp"

namespace engine::recall {
namespace {

// These flags are stored among an open turn's pending fingerprints, and record the turn's exposure.
constexpr std::int64_t has_seen_flag = 0;
constexpr std::int64_t is_forgotten_flag = 1;
constexpr std::size_t fingerprints_per_step = 500;

bool has_only_marks(std::string_view text) {
  return std::ranges::all_of(memory::placed_words(text), [](const memory::PlacedWord& word) {
    return erased_text.contains("[" + word.text + "]");
  });
}

/// Follows the records from a target to all that holds it. Cutting a reply changes its episode, which other
/// tasks may have recalled in turn, so tasks are visited until none is left.
class Sweep {
 public:
  Sweep(const BrainReader& brain, Target target)
      : brain_(brain), database_(brain.database), result_{.target = std::move(target)} {}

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
      for (const auto& [feedback_id, comment] : feedback_on(id)) {
        result_.steps.emplace_back(step::CutFeedback{.id = feedback_id});
      }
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
    memory::Erasure erasure = memory_.erase(item_ids, message_ids);
    for (const std::string& id : message_ids) {
      result_.steps.emplace_back(step::MarkForgotten{id});
    }
    for (const memory::ItemRecord& item : erasure.erased) {
      result_.steps.emplace_back(step::EraseItem{item.key});
      result_.changes.items_erased.insert(item.id);
      follow(item, Traces::ItemFate::erased);
    }
    for (const std::string& id : message_ids) {
      result_.steps.emplace_back(step::DropLinks{id});
    }
    // A person's line lists their aliases and relationships, so it is out of date.
    for (const std::string& id : erasure.changed_people) {
      follow({.id = id, .kind = memory::ItemKind::person}, Traces::ItemFate::erased);
    }
    result_.changes.items_changed.merge(erasure.changed);
    return std::move(erasure.erased);
  }

  void clear(std::int64_t task, TurnToClear turn) {
    recallers_.insert(task);
    visit(task, std::move(turn));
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
    plan_stored_rules(database_, later_exposures_, result_);
    add_journal_steps();
    return std::move(result_);
  }

  /// The plan then has no step for the task's own rows, which are to go whole.
  void delete_task(std::int64_t task, const std::string& task_id, Time now) {
    result_.deleted_task = task;
    TaskChanges& own = result_.changes.tasks[task_id];
    for (const auto& [key, node] : journal::read_outline(database_, task).messages) {
      own.messages_erased.insert(node.id);
    }
    for (const memory::Note& note : brain_.notes_of(task_id)) {
      own.notes.insert(note.key);
    }
    for (const std::vector<Envelope>& commit : journal_.commits_of(task)) {
      std::ranges::transform(commit, std::inserter(own.events, own.events.end()), &Envelope::id);
    }

    const std::map<std::string, std::string> heirs = journal::forks_by_message(database_, task);
    memory::TaskItems items = memory::items_of_task(database_, task_id, heirs);
    result_.changes.items_passed = std::move(items.passed);
    std::ranges::move(items.passings, std::back_inserter(result_.steps));
    for (const auto& [message_id, heir] : heirs) {
      result_.steps.emplace_back(step::PassOnUnread{task, message_id, heir, now});
    }
    result_.steps.emplace_back(step::ReleaseTaskId{task_id});
    erase(items.item_ids, items.message_ids);
  }

 private:
  void queue(const std::vector<std::int64_t>& tasks) {
    std::ranges::remove_copy(tasks, std::inserter(queue_, queue_.end()), result_.deleted_task.value_or(0));
  }

  void add_journal_steps() {
    std::vector<ErasureStep>& steps = result_.steps;
    const auto add_edits = [&](auto& edits) {
      std::ranges::move(std::views::values(edits), std::back_inserter(steps));
    };
    std::vector<journal::UnusedMedia> unused;
    for (const std::int64_t task : journal_.tasks_with_edited_messages) {
      std::ranges::move(journal_.unused_media(task), std::back_inserter(unused));
    }
    add_edits(journal_.messages);
    add_edits(journal_.commits);
    add_edits(journal_.records);
    add_edits(journal_.titles);
    std::ranges::move(unused, std::back_inserter(steps));
    for (const std::int64_t task : journal_.tasks_with_edited_messages) {
      steps.emplace_back(step::VoidReasoning{task});
    }
    for (const std::int64_t task : outdated_souls_) {
      steps.emplace_back(step::DropSoul{task});
    }
    steps.emplace_back(step::DropExpiredNotes());
  }

  void add_same_facts(const std::string& message_id) {
    for (const memory::ItemRecord* item : memory_.items_linked_to(message_id)) {
      if (item->kind == memory::ItemKind::fact && result_.target.fact_texts.contains(item->text)) {
        result_.target.item_ids.insert(item->id);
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

  /// Such a task has never seen the item, even if it has the same words. A copy in format 10 has no scopes.
  bool is_in_other_scope(memory::ItemKey item, std::int64_t task) {
    return has_scopes_ &&
           database_
               .query(
                   "SELECT 1 FROM memory_items AS item, tasks WHERE item.key = ? AND tasks.key = ? "
                   "AND scope NOT IN ('', memory_scope)",
                   {item, task})
               .next();
  }

  /// Queues the tasks that were shown the item.
  void follow(const memory::ItemRecord& item, Traces::ItemFate fate) {
    result_.target.traces.add_item(item.id, fate);
    std::vector<std::int64_t> tasks = journal::tasks_that_recalled(database_, item.id);
    recallers_.insert(tasks.begin(), tasks.end());
    if (item.kind == memory::ItemKind::soul_change) {
      // A task's soul shows an entry of the profile with its id. Of the rest it has only the words, and
      // release 0.1.0 kept no other record of them.
      const std::string& shown = memory::is_profile_entry(database_, item.key) ? item.id : item.text;
      for (const std::int64_t task : journal::tasks_with_in_soul(database_, shown)) {
        outdated_souls_.insert(task);
        if (!is_in_other_scope(item.key, task)) {
          tasks.push_back(task);
        }
      }
      had_it_in_soul_.insert(tasks.begin(), tasks.end());
    }
    queue(tasks);
  }

  void visit(std::int64_t task, std::optional<TurnToClear> to_clear) {
    const Target& target = result_.target;
    const journal::TaskOutline outline = journal::read_outline(database_, task);
    TaskChanges& changes = result_.changes.tasks[outline.id];
    const WalkOptions options{.at_start = {.has_seen = had_it_in_soul_.contains(task)},
                              .has_recalled = recallers_.contains(task),
                              .to_clear = std::move(to_clear),
                              .notes = notes_of(outline.id)};
    CensoredConversation conversation =
        censor_conversation(journal_, task, outline, target, options, changes);
    censor_events(journal_, task, outline, target, conversation, changes);
    censor_records(journal_, task, outline, target, conversation);
    changes.title_changed = cut_title(task, note_later_exposure(task, conversation)) || changes.title_changed;
    for (const std::int64_t sub_agent : outline.sub_agents) {
      visit_sub_agent(sub_agent, conversation.at_leaf);
    }
    erase_past_steps(task, conversation);
    save_notes(outline.id, conversation.notes);
    result_.outputs[outline.id].merge(conversation.outputs);
    if (outline.open_turn && !(options.to_clear && options.to_clear->key == outline.open_turn)) {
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

  /// The exposure of what is made from the conversation as a whole, which is that of a later reply.
  const Exposure& note_later_exposure(std::int64_t task, const CensoredConversation& conversation) {
    const auto has_seen = [](const auto& entry) { return entry.second.has_seen; };
    Exposure& later = later_exposures_[task];
    later.has_seen = later.has_seen || std::ranges::any_of(conversation.exposures, has_seen);
    later.supplied = conversation.at_leaf.supplied;
    return later;
  }

  bool cut_title(std::int64_t task, const Exposure& later) {
    return journal_.edit_title(task, [&](std::string_view title) {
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
        result_.steps.emplace_back(step::ErasePastStep{key});
      }
    }
  }

  void visit_sub_agent(std::int64_t task, const Exposure& of_root) {
    const journal::TaskOutline outline = journal::read_outline(database_, task);
    TaskChanges unseen;
    censor_records(
        journal_, task, outline, result_.target,
        censor_conversation(journal_, task, outline, result_.target, {.at_start = of_root}, unseen));
  }

  const std::vector<memory::Note>& notes_of(const std::string& task_id) {
    const auto known = notes_.find(task_id);
    return known != notes_.end() ? known->second : notes_[task_id] = brain_.notes_of(task_id);
  }

  /// `left` has what is left of each of the task's notes.
  void save_notes(const std::string& task_id, const std::vector<std::optional<memory::Note>>& left) {
    const std::vector<memory::Note> before = std::exchange(notes_[task_id], {});
    for (std::size_t index = 0; index < before.size(); ++index) {
      if (left[index] != before[index]) {
        result_.steps.emplace_back(step::CutNote{task_id, before[index], left[index]});
      }
      if (const auto& note = left[index]) {
        notes_[task_id].push_back(*note);
      }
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
    while (!pending.empty()) {
      step::Defer part{.turn = turn};
      while (!pending.empty() && part.fingerprints.size() < fingerprints_per_step) {
        part.fingerprints.push_back(pending.extract(pending.begin()).value());
      }
      result_.steps.emplace_back(std::move(part));
    }
  }

  /// The message's episode, the summaries that cover it and the quotations from it lose what it has lost.
  void cut_items_of(const std::string& message_id, const Exposure& exposure, Author author,
                    bool is_in_journal) {
    const journal::Cutter own = cutter_for(result_.target, exposure, author);
    std::set<std::string> cut_entries;
    for (const memory::ItemRecord* linked : memory_.items_linked_to(message_id)) {
      const memory::ItemRecord& item = *linked;
      const auto source = std::ranges::find(item.sources, message_id, &memory::Source::message_id);
      const bool is_source = source != item.sources.end();
      if (item.kind == memory::ItemKind::soul_change && memory::is_profile_entry(database_, item.key)) {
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
    // A rule is stored as the user's whole sentence. It stays, without the forgotten value.
    const bool is_its_sentence = item.text == source.quotation && item.kind != memory::ItemKind::episode;
    memory_.rewrite_quotation(item.key, source.message_id, quotation);
    result_.steps.emplace_back(step::CutQuotation{item.key, source.message_id, quotation});
    result_.changes.items_changed.insert(item.id);
    if (is_its_sentence) {
      std::string text = item.text;
      for (const Statement* statement : result_.target.statements.possibly_in(item.text)) {
        text = journal::censored(text, std::bind_front(&Statement::find_value, statement));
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
    result_.steps.emplace_back(step::CutItem{item.key, text});
    result_.target.new_texts[item.id] = text;
    result_.changes.items_changed.insert(item.id);
    follow(item, Traces::ItemFate::changed);
    memory_.rewrite(item.key, text);
  }

  /// The comments by their ids, as they stand in this sweep.
  std::map<std::string, std::string>& feedback_on(const std::string& message_id) {
    const auto [comments, is_new] = feedback_.try_emplace(message_id);
    for (brain::Rows rows =
             database_.query("SELECT id, comment FROM learning_feedback WHERE message_id = ?", {message_id});
         is_new && rows.next();) {
      comments->second[rows.text(0)] = rows.text(1);
    }
    return comments->second;
  }

  void cut_feedback_on(const std::string& message_id, const Exposure& exposure) {
    for (auto& [id, comment] : feedback_on(message_id)) {
      comment = journal::censored(comment, cutter_for(result_.target, exposure, Author::model));
      result_.steps.emplace_back(step::CutFeedback{id, comment});
    }
  }

  const BrainReader& brain_;
  brain::Database& database_;
  BrainErasure result_;
  memory::ErasureDraft memory_{database_};
  journal::ErasureDraft journal_{database_};
  bool has_scopes_ = brain::has_column(database_, "memory_items", "scope");
  std::set<std::int64_t> queue_;
  std::set<std::int64_t> recallers_;
  std::set<std::int64_t> had_it_in_soul_;
  std::set<std::int64_t> outdated_souls_;
  std::map<std::int64_t, Exposure> later_exposures_;
  /// By task id, as they stand in this sweep.
  std::map<std::string, std::vector<memory::Note>> notes_;
  std::map<std::string, std::map<std::string, std::string>> feedback_;
};

}  // namespace

BrainErasure forget_in(const BrainReader& brain, Target target) {
  Sweep sweep(brain, std::move(target));
  sweep.forget_target();
  return sweep.finish();
}

BrainErasure delete_task_in(const BrainReader& brain, const std::string& task_id, Time created_at, Time now) {
  const auto task = journal::find_task(brain.database, task_id, created_at);
  if (!task) {
    return {};
  }
  Sweep sweep(brain, {});
  sweep.delete_task(*task, task_id, now);
  BrainErasure erasure = sweep.finish();
  // Deleting a task cuts nothing from the outputs of others.
  erasure.outputs = {{task_id, {.unnamed = {.has_seen = true, .turn = Exposure::Turn::forgotten}}}};
  return erasure;
}

BrainErasure clear_turn(const BrainReader& brain, std::int64_t turn) {
  Fingerprints pending = journal::pending_erasure(brain.database, turn);
  Exposure exposure{.has_seen = pending.erase(has_seen_flag) > 0};
  if (pending.erase(is_forgotten_flag) > 0) {
    exposure.turn = Exposure::Turn::forgotten;
  }
  Sweep sweep(brain, {.traces = Traces(std::move(pending))});
  const auto task = brain.database.query_integer("SELECT task FROM turns WHERE key = ?", {turn});
  sweep.clear(task.value(), {turn, std::move(exposure)});
  return sweep.finish();
}

}  // namespace engine::recall

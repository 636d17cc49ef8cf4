#include "recall/corrections/correction.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/log.hpp"
#include "brain/transaction.hpp"
#include "journal/erasure.hpp"
#include "memory/listing.hpp"
#include "memory/own_words.hpp"
#include "memory/profile.hpp"
#include "memory/wording.hpp"
#include "recall/corrections/patches.hpp"
#include "recall/corrections/recalled_copies.hpp"
#include "recall/corrections/rewording.hpp"
#include "recall/forgetting/distinctive_values.hpp"

namespace engine::recall {
namespace {

std::string statement_of(const memory::Fact& fact) {
  return fmt::format("{} {} {}", fact.subject, fact.value, fact.content);
}

std::string statement_of(const memory::Relationship& link) {
  return fmt::format("{} {} {}", link.person, link.relation, link.other);
}

class Corrector {
 public:
  Corrector(memory::Memory& memory, journal::Journal& journal, std::string id)
      : memory_(memory), journal_(journal), database_(journal.brain.database()), id_(std::move(id)) {}

  /// Changes the item and what came from the same messages, all or nothing.
  Result<> overwrite(const json::object& changes) {
    brain::Transaction transaction(database_, brain::Durability::synced);
    if (const auto episode = memory_.episodes().find(id_)) {
      TRY(correct(*episode, changes));
    } else if (const auto fact = memory_.knowledge().find(id_)) {
      TRY(correct(*fact, changes));
    } else if (const auto person = memory_.people().find(id_)) {
      TRY(correct(*person, changes));
    } else {
      TRY(correct(memory_.people().find_relationship(id_).value(), changes));
    }
    transaction.commit();
    // A batch of the Learning Centre that has read the old text then starts again.
    ++journal_.erasures;
    return {};
  }

  /// Does the work that grows with the data, in slices.
  Async<> follow_up() {
    co_await rename_subject();
    co_await list_mentions();
    co_await outdate_repetitions();
    shown_.insert(id_);
    shown_.insert(result_.changed.begin(), result_.changed.end());
    co_await refresh_recalled_copies(memory_, journal_, shown_);
  }

  Correction take() {
    result_.changed.erase(id_);
    std::erase_if(result_.left, [&](const std::string& id) { return result_.changed.contains(id); });
    return std::move(result_);
  }

 private:
  struct Renaming {
    std::string old_name;
    std::string new_name;
    std::vector<memory::ItemKey> facts;

    /// A name such as "Will" is also a word, and then only its spelling tells them apart.
    [[nodiscard]] std::string applied_to(const std::string& text) const {
      const bool may_name = text.contains(old_name) || is_distinctive(old_name);
      return may_name ? with_words_replaced(text, old_name, new_name) : text;
    }
  };

  Result<> correct(const memory::Episode& before, const json::object& changes) {
    const memory::Episode wanted = TRY(patched(before, changes));
    TRY(memory_.episodes().correct(wanted));
    const std::string content = memory_.episodes().find(id_).value().content;
    if (content == before.content) {
      return {};
    }
    rewording_.emplace(before.content, content);
    for (const memory::ItemRecord& other : relatives()) {
      // A summary is nobody's evidence, although it has a source.
      if (!before.is_summary) {
        follow_source(other, before.provenance.sources.front().message_id, content);
      }
      outdate_or_list(other, before.provenance.scope);
    }
    return {};
  }

  Result<> correct(const memory::Fact& before, const json::object& changes) {
    const memory::Fact wanted = TRY(patched(before, changes, memory_.now()));
    const memory::StoredFact stored = TRY(memory_.knowledge().correct(wanted));
    if (changes.contains("valid_until") && stored.fact.valid_until != wanted.valid_until) {
      return invalid_field("valid_until",
                           fmt::format("is after the start of {}, which replaces it: reopen the fact first",
                                       stored.fact.replaced_by.value_or("a later value")),
                           ErrorCode::conflict);
    }
    result_.changed.insert(stored.replaced.begin(), stored.replaced.end());
    if (statement_of(stored.fact) != statement_of(before)) {
      correct_entries(before, stored.fact, changes.contains("content"));
      follow_rewording(statement_of(before), statement_of(stored.fact), before.provenance.scope);
    }
    return {};
  }

  /// The profile takes only the words of the user or the owner, and a fact's content is otherwise a model's.
  void correct_entries(const memory::Fact& before, const memory::Fact& after, bool is_owners_content) {
    const bool has_new_value = !before.value.empty() && !after.value.empty() && after.value != before.value;
    const bool is_of_another =
        memory::scoped_key("", after.subject) != memory::scoped_key("", before.subject);
    for (const memory::ItemRecord& entry : entries_for(id_)) {
      if (is_owners_content) {
        memory_.profile().tie_only_to(entry.key, id_);
        restate(entry, after.content);
      } else if (is_of_another || (has_new_value && !memory::sentences_quoted(entry.text, before.value))) {
        restate(entry, std::nullopt);
      } else if (has_new_value) {
        restate(entry, with_words_replaced(entry.text, before.value, after.value));
      }
    }
  }

  Result<> correct(const memory::Person& before, const json::object& changes) {
    const memory::Person wanted = TRY(patched(before, changes));
    for (const memory::Alias& alias : before.aliases) {
      if (std::ranges::count(wanted.aliases, alias.id, &memory::Alias::id) == 0) {
        memory_.forgetting().erase({alias.id});
      }
    }
    TRY(memory_.people().rename(id_, wanted.name));
    for (const memory::Alias& alias : wanted.aliases) {
      TRY(memory_.people().give_alias(id_, alias.name));
    }
    const std::string name = memory_.people().find(id_).value().name;
    if (name != before.name) {
      const std::string subject = memory::scoped_key(before.provenance.scope, before.name);
      renaming_ = {
          before.name, name,
          database_.query_integers("SELECT item FROM memory_facts WHERE subject_key = ?", {subject})};
      std::ranges::for_each(before.relationships, std::bind_front(&Corrector::note_people_in, this));
    }
    return {};
  }

  Result<> correct(const memory::Relationship& before, const json::object& changes) {
    const memory::Relationship wanted = TRY(patched(before, changes));
    TRY(memory_.people().correct(wanted));
    const memory::Relationship after = memory_.people().find_relationship(id_).value();
    note_people_in(before);
    note_people_in(after);
    follow_rewording(statement_of(before), statement_of(after), before.provenance.scope);
    return {};
  }

  /// A person's line shows their relationships, with the other person's name.
  void note_people_in(const memory::Relationship& link) {
    for (const std::string& name : {link.person, link.other}) {
      if (const auto key = memory_.people().key_of(name, link.provenance.scope)) {
        shown_.insert(memory::id_of(database_, *key));
      }
    }
  }

  /// The other items that came from the item's messages, or from the replies that wrote it.
  std::vector<memory::ItemRecord> relatives() {
    const memory::ItemRecord item = memory::find_record(database_, id_).value();
    std::set<std::string> messages(item.written_for.begin(), item.written_for.end());
    for (const memory::Source& source : item.sources) {
      messages.insert(source.message_id);
      task_ids_.insert(source.task_id);
    }
    std::set<memory::ItemKey> keys;
    for (const std::string& message_id : messages) {
      std::ranges::copy(memory::items_linked_to(database_, message_id), std::inserter(keys, keys.end()));
    }
    keys.erase(item.key);
    std::vector<memory::ItemRecord> items;
    items.reserve(keys.size());
    for (const memory::ItemKey key : keys) {
      items.push_back(memory::read_record(database_, key));
    }
    return items;
  }

  void follow_rewording(std::string_view before, std::string_view after, std::string_view scope) {
    rewording_.emplace(before, after);
    for (const memory::ItemRecord& other : relatives()) {
      outdate_or_list(other, scope);
    }
  }

  void outdate_or_list(const memory::ItemRecord& item, std::string_view scope_of_correction) {
    if (!rewording_.value().outdates(item.text)) {
      return;
    }
    if (item.kind == memory::ItemKind::episode &&
        memory::is_seen_from(memory::read_provenance(database_, item.key).scope, scope_of_correction)) {
      memory_.episodes().mark_outdated(item.id);
      result_.changed.insert(item.id);
    } else {
      result_.left.insert(item.id);
    }
  }

  /// For an item that may have been learned from a message whose episode was corrected. A fact ends if that
  /// was its only source, and no longer says it.
  void follow_source(const memory::ItemRecord& item, const std::string& message_id,
                     std::string_view content) {
    const Rewording& rewording = rewording_.value();
    const auto source = std::ranges::find(item.sources, message_id, &memory::Source::message_id);
    if (source == item.sources.end()) {
      return;
    }
    if (rewording.drops(source->quotation)) {
      const auto entry = memory_.profile().find(item.id);
      const auto words = entry ? words_for(*entry, content) : std::nullopt;
      memory_.forgetting().rewrite_quotation(item.key, message_id, words.value_or(""));
      if (entry) {
        restate(item, words);
      }
    }
    const auto fact = memory_.knowledge().find(item.id);
    if (fact && !fact->valid_until && item.sources.size() == 1 &&
        (item.value.empty() ? rewording.outdates(item.text) : rewording.drops(item.value))) {
      memory_.knowledge().close(item.id, memory_.now());
      for (const memory::ItemRecord& entry : entries_for(item.id)) {
        restate(entry, std::nullopt);
      }
      result_.changed.insert(item.id);
    }
  }

  /// The clause of a corrected message that still states all of an entry's facts, if it has one.
  std::optional<std::string> words_for(const memory::ProfileEntry& entry, std::string_view content) {
    std::optional<std::string> words;
    for (const std::string& fact_id : entry.provenance.origins) {
      const auto fact = memory_.knowledge().find(fact_id);
      if (fact && !words) {
        words = memory::own_clauses(content, fact->value);
      }
      if (!fact || !words || !memory::is_stated_by(*fact, *words) || rewording_.value().drops(fact->value)) {
        return std::nullopt;
      }
    }
    return words;
  }

  /// The entries of the profile that state a fact, in any scope, whether or not they still stand.
  std::vector<memory::ItemRecord> entries_for(const std::string& fact_id) {
    std::vector<memory::ItemRecord> entries;
    for (const memory::ItemKey key :
         memory::dependants_of(database_, memory::find_record(database_, fact_id).value().key)) {
      entries.push_back(memory::read_record(database_, key));
    }
    return entries;
  }

  /// An entry would go on stating the old thing in every request, so it is erased if no new words fit.
  void restate(const memory::ItemRecord& entry, const std::optional<std::string>& words) {
    if (words == entry.text) {
      return;
    }
    if (!words || !memory_.profile().reword(entry.key, *words)) {
      memory_.forgetting().erase({entry.id});
    }
    journal::drop_souls_with(database_, entry.id);
    result_.changed.insert(entry.id);
  }

  /// Facts are about a person by having their name as the subject.
  Async<> rename_subject() {
    for (const memory::ItemKey key : renaming_.facts) {
      co_await yield_to_loop();
      auto fact = memory::read_fact(database_, key);
      if (!fact) {
        continue;
      }
      fact->subject = renaming_.new_name;
      fact->content = renaming_.applied_to(fact->content);
      fact->valid_until = fact->stated_until;
      brain::Transaction transaction(database_);
      if (memory_.knowledge().correct(*fact)) {
        for (const memory::ItemRecord& entry : entries_for(fact->id)) {
          restate(entry, renaming_.applied_to(entry.text));
        }
        result_.changed.insert(fact->id);
      } else {
        result_.left.insert(fact->id);
      }
      transaction.commit();
    }
  }

  /// A fact about someone else that has the old name may mean a namesake, so it is only listed.
  Async<> list_mentions() {
    if (renaming_.old_name.empty()) {
      co_return;
    }
    const std::vector<std::string> ids =
        co_await journal_.brain.read([this](brain::Database& reader) { return find_mentions(reader); });
    result_.left.insert(ids.begin(), ids.end());
  }

  std::vector<std::string> find_mentions(brain::Database& reader) const {
    std::vector<std::string> ids;
    for (brain::Rows rows = reader.query(R"(
        SELECT id, text FROM memory_facts CROSS JOIN memory_live ON key = item
        WHERE instr(text, ?) AND scope = (SELECT scope FROM memory_items WHERE id = ?))",
                                         {renaming_.old_name, id_});
         rows.next();) {
      if (memory::sentences_quoted(rows.view(1), renaming_.old_name)) {
        ids.push_back(rows.text(0));
      }
    }
    return ids;
  }

  /// Where a task had the item in view, the model's replies and their summaries may repeat it.
  Async<> outdate_repetitions() {
    if (!rewording_) {
      co_return;
    }
    const std::vector<std::string> ids =
        co_await journal_.brain.read([this](brain::Database& reader) { return find_repetitions(reader); });
    for (const std::string& id : ids) {
      co_await yield_to_loop();
      memory_.episodes().mark_outdated(id);
      result_.changed.insert(id);
    }
  }

  std::vector<std::string> find_repetitions(brain::Database& reader) const {
    const brain::Transaction snapshot(reader);
    std::set<std::string> task_ids = task_ids_;
    task_ids.erase("");
    for (const std::int64_t task : journal::tasks_that_recalled(reader, id_)) {
      task_ids.insert(journal::TaskStore(reader).get(task).id);
    }
    std::vector<std::string> ids;
    for (const std::string& task_id : task_ids) {
      for (brain::Rows rows = reader.query(R"(
          SELECT id, text FROM memory_episodes CROSS JOIN memory_live ON key = item
          WHERE task_id = ?1 AND (is_summary OR speaker = 'assistant') AND id != ?2
            AND (SELECT scope FROM memory_items WHERE id = ?2) IN ('', scope))",
                                           {task_id, id_});
           rows.next();) {
        if (rewording_.value().is_repeated_by(rows.view(1))) {
          ids.push_back(rows.text(0));
        }
      }
    }
    return ids;
  }

  memory::Memory& memory_;
  journal::Journal& journal_;
  brain::Database& database_;
  std::string id_;
  Correction result_;
  /// Set if the item says something else now.
  std::optional<Rewording> rewording_;
  /// The tasks that the item came from.
  std::set<std::string> task_ids_;
  Renaming renaming_;
  /// The ids of the items whose recalled copies are out of date.
  std::set<std::string> shown_;
};

}  // namespace

Async<Result<Correction>> correct_item(memory::Memory& memory, journal::Journal& journal, memory::Store store,
                                       std::string id, json::value patch) {
  const json::object item = CO_TRY(memory::read_item(journal.brain.database(), store, id, memory.now()));
  const json::object changes = CO_TRY(changes_in(patch, item));
  Corrector corrector(memory, journal, std::move(id));
  if (!changes.empty()) {
    CO_TRY(corrector.overwrite(changes));
  }
  // No copy shows the confidence. A patch that changes nothing may repeat one that a crash cut short.
  if (changes.empty() ? item.at("corrected_at").is_null()
                      : changes.size() == 1 && changes.contains("confidence")) {
    co_return corrector.take();
  }
  co_await corrector.follow_up();
  if (const auto scrubbed = co_await memory.scrub(); !scrubbed) {
    log::warning("memory", "the old text of a corrected item stays in the brain's log until the next scrub");
  }
  co_return corrector.take();
}

}  // namespace engine::recall

#include "recall/corrections/correction.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/log.hpp"
#include "brain/transaction.hpp"
#include "memory/listing.hpp"
#include "memory/own_words.hpp"
#include "memory/profile.hpp"
#include "memory/wording.hpp"
#include "recall/corrections/follow_up.hpp"
#include "recall/corrections/patches.hpp"
#include "recall/corrections/rewording.hpp"
#include "recall/forgetting/steps.hpp"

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

  /// Changes the item and what came from the same messages, all or nothing. Returns what is left to do.
  Result<std::optional<FollowUp>> overwrite(const json::object& changes) {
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
    // No copy shows the confidence.
    const bool is_done = changes.size() == 1 && changes.contains("confidence");
    if (!is_done) {
      work_.shown.insert(result_.changed.begin(), result_.changed.end());
      store_follow_up(database_, work_);
    }
    transaction.commit();
    // A batch of the Learning Centre that has read the old text then starts again.
    journal_.announce_erasure();
    return is_done ? std::nullopt : std::optional(work_);
  }

  Correction& result() { return result_; }

 private:
  void note_rewording(std::string_view before, std::string_view after) {
    work_.before = before;
    work_.after = after;
  }

  /// Comparing long texts is slow, and an item without relatives has no need of it.
  const Rewording& rewording() {
    return rewording_ ? *rewording_ : rewording_.emplace(work_.before, work_.after);
  }

  Result<> correct(const memory::Episode& before, const json::object& changes) {
    const memory::Episode wanted = TRY(patched(before, changes));
    TRY(memory_.episodes().correct(wanted));
    const std::string content = memory_.episodes().find(id_).value().content;
    if (content == before.content) {
      return {};
    }
    note_rewording(before.content, content);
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
    for (const memory::ItemRecord& entry : entries_for(database_, id_)) {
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
      work_.old_name = before.name;
      work_.new_name = name;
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
        work_.shown.insert(memory::id_of(database_, *key));
      }
    }
  }

  /// The other items that came from the item's messages, or from the replies that wrote it.
  std::vector<memory::ItemRecord> relatives() {
    const memory::ItemRecord item = memory::find_record(database_, id_).value();
    std::set<std::string> messages(item.written_for.begin(), item.written_for.end());
    for (const memory::Source& source : item.sources) {
      messages.insert(source.message_id);
      work_.task_ids.insert(source.task_id);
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
    note_rewording(before, after);
    for (const memory::ItemRecord& other : relatives()) {
      outdate_or_list(other, scope);
    }
  }

  void outdate_or_list(const memory::ItemRecord& item, std::string_view scope_of_correction) {
    if (!rewording().outdates(item.text)) {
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
    const auto source = std::ranges::find(item.sources, message_id, &memory::Source::message_id);
    if (source == item.sources.end()) {
      return;
    }
    if (rewording().drops(source->quotation)) {
      const auto entry = memory_.profile().find(item.id);
      const auto words = entry ? words_for(*entry, content) : std::nullopt;
      memory_.forgetting().rewrite_quotation(item.key, message_id, words.value_or(""));
      if (entry) {
        restate(item, words);
      }
    }
    const auto fact = memory_.knowledge().find(item.id);
    if (fact && !fact->valid_until && item.sources.size() == 1 &&
        (item.value.empty() ? rewording().outdates(item.text) : rewording().drops(item.value))) {
      memory_.knowledge().close(item.id, memory_.now());
      for (const memory::ItemRecord& entry : entries_for(database_, item.id)) {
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
      if (!fact || !words || !memory::is_stated_by(*fact, *words) || rewording().drops(fact->value)) {
        return std::nullopt;
      }
    }
    return words;
  }

  void restate(const memory::ItemRecord& entry, const std::optional<std::string>& words) {
    if (restate_entry(memory_, entry, words)) {
      result_.changed.insert(entry.id);
    }
  }

  memory::Memory& memory_;
  journal::Journal& journal_;
  brain::Database& database_;
  std::string id_;
  Correction result_;
  std::optional<Rewording> rewording_;
  FollowUp work_{.id = id_};
};

}  // namespace

Async<Result<Correction>> correct_item(memory::Memory& memory, journal::Journal& journal, memory::Store store,
                                       std::string id, json::value patch) {
  auto lock = co_await journal.rewrites.lock();
  co_await wait_for_erasure(memory, journal);
  co_await finish_corrections(memory, journal);
  const json::object item = CO_TRY(memory::read_item(journal.brain.database(), store, id, memory.now()));
  const json::object changes = CO_TRY(changes_in(patch, item));
  if (changes.empty()) {
    co_return Correction();
  }
  const auto fact = memory.knowledge().find(id);
  const auto prepared =
      co_await memory.prepare(fact ? memory::heading_of(*fact) : "", string_at(changes, "content"));
  Corrector corrector(memory, journal, id);
  Correction& result = corrector.result();
  if (auto work = CO_TRY(corrector.overwrite(changes))) {
    co_await follow_up(memory, journal, std::move(*work), result);
    lock.reset();
    if (const auto scrubbed = co_await memory.scrub(); !scrubbed) {
      log::warning("memory",
                   "the old text of a corrected item stays in the brain's log until the next scrub");
    }
  }
  result.changed.erase(id);
  std::erase_if(result.left, [&](const std::string& other) { return result.changed.contains(other); });
  co_return std::move(result);
}

}  // namespace engine::recall

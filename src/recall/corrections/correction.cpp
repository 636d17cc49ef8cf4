#include "recall/corrections/correction.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/log.hpp"
#include "base/off_loop.hpp"
#include "brain/transaction.hpp"
#include "memory/listing.hpp"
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

  /// Changes the item, all or nothing, and returns what is left to do. A fact needs its `wording`.
  Result<std::optional<FollowUp>> overwrite(const json::object& changes, const FactWording& wording) {
    brain::Transaction transaction(database_, brain::Durability::synced);
    if (const auto episode = memory_.episodes().find(id_)) {
      TRY(correct(*episode, changes));
    } else if (const auto fact = memory_.knowledge().find(id_)) {
      TRY(correct(*fact, changes, wording));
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
    return is_done ? std::nullopt : std::optional(std::move(work_));
  }

  Correction& result() { return result_; }

 private:
  void note_rewording(std::string_view before, std::string_view after) {
    work_.before = before;
    work_.after = after;
  }

  Result<> correct(const memory::Episode& before, const json::object& changes) {
    const memory::Episode wanted = TRY(patched(before, changes));
    TRY(memory_.episodes().correct(wanted));
    const std::string content = memory_.episodes().find(id_).value().content;
    if (content != before.content) {
      note_rewording(before.content, content);
    }
    return {};
  }

  Result<> correct(const memory::Fact& before, const json::object& changes, const FactWording& wording) {
    memory::Fact wanted = TRY(patched(before, changes, memory_.now()));
    wanted.content = wording.content;
    wanted.value = wording.value;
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
      note_rewording(statement_of(before), statement_of(stored.fact));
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
        restate_entry(memory_, entry, after.content, result_);
      } else if (is_of_another || (has_new_value && !memory::sentences_quoted(entry.text, before.value))) {
        restate_entry(memory_, entry, std::nullopt, result_);
      } else if (has_new_value) {
        restate_entry(memory_, entry, with_words_replaced(entry.text, before.value, after.value), result_);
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
    note_rewording(statement_of(before), statement_of(after));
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

  memory::Memory& memory_;
  journal::Journal& journal_;
  brain::Database& database_;
  std::string id_;
  Correction result_;
  FollowUp work_{.id = id_};
};

}  // namespace

Async<Result<Correction>> correct_item(memory::Memory& memory, journal::Journal& journal, memory::Store store,
                                       std::string id, json::value patch) {
  auto lock = co_await journal.rewrites.lock();
  co_await wait_for_erasure(memory, journal);
  co_await finish_corrections(memory, journal);
  const json::object item = CO_TRY(memory::read_item(journal.brain.database(), store, id, memory.now()));
  const json::object changes = CO_TRY(changes_in(std::move(patch), item));
  if (changes.empty()) {
    co_return Correction();
  }
  FactWording wording{.content = std::string(string_at(changes, "content"))};
  std::string heading;
  if (const auto fact = memory.knowledge().find(id)) {
    memory::Fact wanted = CO_TRY(patched(*fact, changes, memory.now()));
    wording = CO_TRY(
        co_await off_loop(wanted.content.size(), [&] { return wording_in_step(*fact, wanted, changes); }));
    wanted.value = wording.value;
    heading = memory::heading_of(wanted);
  }
  const auto prepared = co_await memory.prepare(std::move(heading), wording.content);
  Corrector corrector(memory, journal, id);
  Correction& result = corrector.result();
  if (auto work = CO_TRY(corrector.overwrite(changes, wording))) {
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

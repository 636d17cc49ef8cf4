#include "recall/corrections/relatives.hpp"

#include <algorithm>

#include "base/off_loop.hpp"
#include "brain/transaction.hpp"
#include "memory/own_words.hpp"
#include "memory/profile.hpp"
#include "recall/corrections/rewording.hpp"

namespace engine::recall {
namespace {

struct Relative {
  memory::ItemRecord item;
  /// Set if it was learned from the message whose episode was corrected.
  std::optional<memory::Source> source;
  /// For such an entry of the profile, the facts that it states. Empty if one of them is gone.
  std::vector<memory::Fact> stated;
};

/// What a rewording means for a relative.
struct Bearing {
  bool is_outdated = false;
  bool loses_quotation = false;
  /// The message no longer says what was learned from it.
  bool loses_claim = false;
  /// What an entry that loses its quotation is to say.
  std::optional<std::string> words;
};

/// The clause of a corrected message that still states all of these facts, if it has one.
std::optional<std::string> clause_stating(const std::vector<memory::Fact>& facts, std::string_view message,
                                          const Rewording& rewording) {
  const auto clause = facts.empty() ? std::nullopt : memory::own_clauses(message, facts.front().value);
  const auto is_stated = [&](const memory::Fact& fact) {
    return memory::is_stated_by(fact, *clause) && !rewording.drops(fact.value);
  };
  return clause && std::ranges::all_of(facts, is_stated) ? clause : std::nullopt;
}

std::vector<Bearing> bearings_on(const std::vector<Relative>& relatives, const FollowUp& work) {
  const Rewording rewording(work.before, work.after);
  std::vector<Bearing> bearings;
  for (const auto& [item, source, stated] : relatives) {
    Bearing& bearing = bearings.emplace_back(rewording.outdates(item.text));
    if (!source) {
      continue;
    }
    bearing.loses_claim = item.value.empty() ? bearing.is_outdated : rewording.drops(item.value);
    bearing.loses_quotation = rewording.drops(source->quotation);
    if (bearing.loses_quotation) {
      bearing.words = clause_stating(stated, work.after, rewording);
    }
  }
  return bearings;
}

class Relatives {
 public:
  Relatives(memory::Memory& memory, brain::Database& database, Correction& result)
      : memory_(memory), database_(database), result_(result) {}

  std::vector<Relative> of(const memory::ItemRecord& corrected) {
    const auto episode = memory_.episodes().find(corrected.id);
    // A summary is nobody's evidence, although it has a source.
    const bool is_evidence = episode && !episode->is_summary;
    std::vector<Relative> relatives;
    for (const memory::ItemKey key : keys_related_to(corrected)) {
      Relative& relative = relatives.emplace_back(memory::read_record(database_, key));
      if (is_evidence) {
        read_source(relative, episode->provenance.sources.front().message_id);
      }
    }
    return relatives;
  }

  void apply(const Relative& relative, const Bearing& bearing, std::string_view scope_of_correction) {
    const memory::ItemRecord& item = relative.item;
    if (!memory::find_record(database_, item.id)) {
      return;
    }
    if (relative.source && bearing.loses_quotation) {
      memory_.forgetting().rewrite_quotation(item.key, relative.source->message_id,
                                             bearing.words.value_or(""));
      if (memory_.profile().find(item.id)) {
        restate_entry(memory_, item, bearing.words, result_);
      }
    }
    if (bearing.loses_claim && item.sources.size() == 1) {
      end_if_fact(item.id);
    }
    if (bearing.is_outdated) {
      outdate_or_list(item, scope_of_correction);
    }
  }

 private:
  std::set<memory::ItemKey> keys_related_to(const memory::ItemRecord& item) {
    std::set<std::string> messages(item.written_for.begin(), item.written_for.end());
    for (const memory::Source& source : item.sources) {
      messages.insert(source.message_id);
    }
    std::set<memory::ItemKey> keys;
    for (const std::string& message_id : messages) {
      std::ranges::copy(memory::items_linked_to(database_, message_id), std::inserter(keys, keys.end()));
    }
    keys.erase(item.key);
    return keys;
  }

  void read_source(Relative& relative, const std::string& message_id) {
    const auto source = std::ranges::find(relative.item.sources, message_id, &memory::Source::message_id);
    if (source == relative.item.sources.end()) {
      return;
    }
    relative.source = *source;
    if (const auto entry = memory_.profile().find(relative.item.id)) {
      relative.stated = facts_stated_by(*entry);
    }
  }

  std::vector<memory::Fact> facts_stated_by(const memory::ProfileEntry& entry) {
    std::vector<memory::Fact> facts;
    for (const std::string& fact_id : entry.provenance.origins) {
      auto fact = memory_.knowledge().find(fact_id);
      if (!fact) {
        return {};
      }
      facts.push_back(std::move(*fact));
    }
    return facts;
  }

  void end_if_fact(const std::string& id) {
    const auto fact = memory_.knowledge().find(id);
    if (!fact || fact->valid_until) {
      return;
    }
    memory_.knowledge().close(id, memory_.now());
    for (const memory::ItemRecord& entry : entries_for(database_, id)) {
      restate_entry(memory_, entry, std::nullopt, result_);
    }
    result_.changed.insert(id);
  }

  void outdate_or_list(const memory::ItemRecord& item, std::string_view scope_of_correction) {
    if (item.kind == memory::ItemKind::episode &&
        memory::is_seen_from(memory::read_provenance(database_, item.key).scope, scope_of_correction)) {
      memory_.episodes().mark_outdated(item.id);
      result_.changed.insert(item.id);
    } else {
      result_.left.insert(item.id);
    }
  }

  memory::Memory& memory_;
  brain::Database& database_;
  Correction& result_;
};

}  // namespace

Async<> follow_relatives(memory::Memory& memory, brain::Database& database, FollowUp& work,
                         Correction& result) {
  const auto corrected = memory::find_record(database, work.id);
  if (!corrected || work.before.empty()) {
    co_return;
  }
  const std::string scope = memory::read_provenance(database, corrected->key).scope;
  Relatives family(memory, database, result);
  const std::vector<Relative> relatives = family.of(*corrected);
  if (relatives.empty()) {
    co_return;
  }
  const std::vector<Bearing> bearings = co_await off_loop([&] { return bearings_on(relatives, work); });

  brain::Transaction transaction(database);
  for (std::size_t index = 0; index < relatives.size(); ++index) {
    family.apply(relatives[index], bearings[index], scope);
  }
  // After a crash, these would not be found again.
  work.shown.insert(result.changed.begin(), result.changed.end());
  store_follow_up(database, work);
  transaction.commit();
}

}  // namespace engine::recall

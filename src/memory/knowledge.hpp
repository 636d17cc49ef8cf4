#pragma once

#include <optional>
#include <string>
#include <vector>

#include "memory/fact.hpp"
#include "memory/ledger.hpp"
#include "types/event_sink.hpp"

namespace engine::memory {

struct StoredFact {
  Fact fact;
  /// It was known already, and `fact` is the one that was there.
  bool merged = false;
  /// The ids of the facts that it replaced.
  std::vector<std::string> replaced;
};

/// Facts, rules and heuristics. The values of one subject and attribute follow one another in time: each
/// one's window ends where the next begins, in whatever order they were learned.
class Knowledge {
 public:
  Knowledge(ItemLedger& ledger, EventSink& sink, std::size_t max_rule_bytes)
      : ledger_(ledger), sink_(sink), max_rule_bytes_(max_rule_bytes) {}

  /// A duplicate is merged, and confirms the fact unless all of its messages were counted before. Each
  /// replacement is reported as `fact_replaced`. Fails if a field is blank, too long or out of range, or if a
  /// rule does not fit beside the others, and with `conflict` if a message is forgotten or set aside.
  Result<StoredFact> store(Fact fact);

  /// Overwrites the fact of that id, which keeps its sources. Fails as `store` does, and with `conflict` if
  /// it would duplicate another.
  Result<StoredFact> correct(Fact fact);

  // Each of these is false if there is no such fact.
  /// Moves its confidence a quarter of the way to 1, and restarts the decay.
  bool reinforce(std::string_view id);
  /// Halves its confidence.
  bool weaken(std::string_view id);
  /// Ends its window, for what is no longer true and has no later value.
  bool close(std::string_view id, Time until);
  /// Undoes its replacement or end: it then holds beside any later value.
  bool reopen(std::string_view id);

  [[nodiscard]] std::optional<Fact> find(std::string_view id) const;
  /// Those that `scope` sees and that have not ended, the most recently confirmed first.
  [[nodiscard]] std::vector<Fact> current(std::size_t limit, std::string_view scope = "") const;
  /// All such rules, at a cost that does not grow with the number of facts.
  [[nodiscard]] std::vector<Fact> current_rules(std::string_view scope = "") const;
  /// Everything about a subject in that very scope, ended or not, oldest first.
  [[nodiscard]] std::vector<Fact> about(std::string_view subject, std::string_view scope = "") const;
  /// What was learned from a message in that very scope.
  [[nodiscard]] std::vector<Fact> learned_from(std::string_view message_id,
                                               std::string_view scope = "") const;

  /// Adds it under the id that it has, unless it is a duplicate. Call `settle_since` once it is visible.
  Result<std::optional<ItemKey>> insert(Fact fact, StageKey stage);
  /// Once a stage is visible: merges its facts into the same ones that were stored while it was being filled.
  /// Returns how many that were.
  std::size_t merge_staged(StageKey stage);
  /// Settles every subject and attribute that has a fact from `first` on.
  void settle_since(ItemKey first);
  /// Recomputes the windows of the visible facts that share this item's subject and attribute, if it has
  /// them. Returns the ids of those that this replaced.
  std::vector<std::string> settle(ItemKey key);
  /// Before an item is erased: what it replaced stays ended, since erasing does not make that true again.
  /// Returns the ids of those facts.
  std::vector<std::string> keep_replacements_by(ItemKey key);

 private:
  /// Whether a new rule fits, once those that it replaces have ended.
  [[nodiscard]] Result<> check_rule_fits(const Fact& rule) const;
  Result<> clean(Fact& fact) const;
  ItemKey write(const Fact& fact, StageKey stage);
  void merge(ItemKey key, const Fact& duplicate);
  bool change(std::string_view id, const std::function<void(Fact&)>& edit);
  void save(ItemKey key, const Fact& fact);

  ItemLedger& ledger_;
  EventSink& sink_;
  std::size_t max_rule_bytes_;
};

/// Nothing if there is no such fact, or it is not visible.
std::optional<Fact> read_fact(brain::Database& database, ItemKey key);

}  // namespace engine::memory

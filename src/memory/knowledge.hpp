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
  /// The rules that `scope` sees and that have not ended, at a cost that does not grow with the number of
  /// facts.
  [[nodiscard]] std::vector<Fact> current_rules(std::string_view scope = "") const;
  [[nodiscard]] bool would_replace_rule(const Fact& fact) const;

  /// Adds it under the id that it has, unless it is a duplicate. Settle the windows once it is visible.
  Result<std::optional<ItemKey>> insert(Fact fact, StageKey stage);
  /// For a fact that was stored while a stage was being filled, once that is visible and settled: merges the
  /// stage's facts that say the same into it. Returns how many that were.
  std::size_t merge_staged(ItemKey key, StageKey stage);
  /// Call it after an item has changed its time or its visibility. If it is a fact, this recomputes the
  /// windows around it, and returns the ids of the facts that are newly replaced.
  std::vector<std::string> settle(ItemKey key);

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
std::optional<Fact> find_fact(brain::Database& database, std::string_view id);
/// Those that `scope` sees and that have not ended, the most recently confirmed first.
std::vector<Fact> read_current_facts(brain::Database& database, std::size_t limit, std::string_view scope,
                                     Time now);
/// What was learned from a message in that very scope.
std::vector<Fact> read_facts_from(brain::Database& database, std::string_view message_id,
                                  std::string_view scope);

}  // namespace engine::memory

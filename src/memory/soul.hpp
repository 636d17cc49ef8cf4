#pragma once

#include <optional>
#include <string>
#include <vector>

#include "memory/ledger.hpp"

namespace engine::memory {

/// Who the agent is.
struct Soul {
  std::string identity;
  std::vector<std::string> values;
  /// Ways of working that it has learned.
  std::vector<std::string> patterns;

  bool operator==(const Soul&) const = default;
};

BOOST_DEFINE_ENUM_CLASS(SoulPart, identity, value, pattern, profile)

/// Sets the identity, or adds or removes a value, a pattern or an entry of the user's profile.
struct SoulChange {
  /// Given by the store.
  std::string id;
  SoulPart part = SoulPart::pattern;
  bool is_removal = false;
  std::string text;
  /// What made it, such as "learning" or "api".
  std::string source;
  /// Absent means now. Always present in what is read back.
  std::optional<Time> changed_at;
  Provenance provenance;
};

/// The soul is its core with every change applied in order, so forgetting a change or setting it aside undoes
/// it. Writes fail if a text is blank or too long, and with `conflict` if a message is forgotten or set
/// aside.
class SoulStore {
 public:
  explicit SoulStore(ItemLedger& ledger) : ledger_(ledger) {}

  /// Gives a new brain its core. A brain that has one keeps it.
  void seed(const Soul& core);
  Result<> replace_core(Soul core);

  /// With the changes that `scope` sees.
  [[nodiscard]] Soul current(std::string_view scope = "") const;
  /// The changes of every scope, oldest first.
  [[nodiscard]] std::vector<SoulChange> history() const;

  /// False if the soul was like that already.
  Result<bool> apply(SoulChange change);
  /// Makes the changes that turn the soul of `scope` into `wanted`, all or none.
  Result<> replace(const Soul& wanted, const std::string& source, const std::string& scope = "");

  /// Adds it under the id that it has, without looking for a duplicate or a tombstone.
  Result<> insert(SoulChange change, StageKey stage);

 private:
  Result<bool> apply_to(Soul& soul, SoulChange change);
  Result<> clean(SoulChange& change) const;
  void write(const SoulChange& change, StageKey stage);

  ItemLedger& ledger_;
};

/// Applies the changes that `scope` sees.
Soul with_changes(Soul core, const std::vector<SoulChange>& changes, std::string_view scope = "");
Soul read_core_soul(brain::Database& database);
std::vector<SoulChange> read_soul_history(brain::Database& database);

/// Refuses a soul whose parts are too long to be stored. Unlike storing it, this is quick at any size.
Result<> check_soul_size(const json::value& value);

/// From `{identity, values, patterns}`. A member that is absent keeps what it has in `base`.
Result<Soul> soul_from_json(const json::value& value, Soul base = {}, std::string path = "");
json::object to_json(const Soul& soul);

}  // namespace engine::memory

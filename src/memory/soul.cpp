#include "memory/soul.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/fields.hpp"
#include "base/ids.hpp"
#include "brain/transaction.hpp"
#include "memory/profile.hpp"
#include "memory/search/words.hpp"

namespace engine::memory {
namespace {

constexpr std::size_t max_list_entries = 200;
/// A soul is stored in one step, and is part of every request to the model.
constexpr std::size_t max_soul_bytes = 256U << 10U;

/// Applies the change. Returns false if it made no difference.
bool fold(Soul& soul, const SoulChange& change) {
  if (change.part == SoulPart::profile) {
    return false;
  }
  if (change.part == SoulPart::identity) {
    const std::string identity = change.is_removal ? "" : change.text;
    return std::exchange(soul.identity, identity) != identity;
  }
  auto& list = change.part == SoulPart::value ? soul.values : soul.patterns;
  const auto found = std::ranges::find(list, change.text);
  if (change.is_removal == (found == list.end())) {
    return false;
  }
  if (change.is_removal) {
    list.erase(found);
  } else {
    list.push_back(change.text);
  }
  return true;
}

/// The wording that the soul already has for this text, if it has one.
std::string known_wording(const Soul& soul, const SoulChange& change) {
  if (change.part == SoulPart::identity) {
    return change.text;
  }
  const auto& list = change.part == SoulPart::value ? soul.values : soul.patterns;
  const auto found = std::ranges::find(list, comparable_statement(change.text), comparable_statement);
  return found == list.end() ? change.text : *found;
}

/// Keeps what is already in the wanted order, removes the rest and then adds what is missing.
void add_list_changes(std::vector<SoulChange>& changes, SoulPart part,
                      const std::vector<std::string>& present, const std::vector<std::string>& wanted) {
  auto next = wanted.begin();
  for (const std::string& text : present) {
    if (next != wanted.end() && *next == text) {
      ++next;
    } else {
      changes.push_back({.part = part, .is_removal = true, .text = text});
    }
  }
  for (; next != wanted.end(); ++next) {
    changes.push_back({.part = part, .text = *next});
  }
}

std::optional<ItemKey> last_addition(brain::Database& database, const SoulChange& change) {
  return database.query_integer(
      "SELECT max(item) FROM memory_soul_changes CROSS JOIN memory_live ON key = item "
      "WHERE part = ? AND NOT is_removal AND text = ? AND (scope = ? OR (scope = '' AND ?))",
      {name_of(change.part), change.text, change.provenance.scope, change.is_removal});
}

/// An entry of the profile is hidden with its fact, and a removal with its entry.
std::vector<SoulChange> read_changes(brain::Database& database, bool includes_profile) {
  brain::Rows rows = database.query(R"(
      SELECT key, id, part, is_removal, text, source, changed_at
      FROM memory_soul_changes AS change CROSS JOIN memory_live ON key = item
      WHERE part != 'profile' OR (? AND NOT EXISTS (
        SELECT 1 FROM memory_echoes AS link CROSS JOIN memory_items AS origin ON origin.id = link.origin
        LEFT JOIN memory_echoes AS further ON further.item = origin.key
        LEFT JOIN memory_items AS fact ON fact.id = further.origin
        WHERE link.item = change.item AND (origin.set_aside OR fact.set_aside)))
      ORDER BY item)",
                                    {includes_profile});
  std::vector<SoulChange> history;
  while (rows.next()) {
    history.push_back({.id = rows.text(1),
                       .part = enum_named<SoulPart>(rows.view(2)).value(),
                       .is_removal = rows.integer(3) != 0,
                       .text = rows.text(4),
                       .source = rows.text(5),
                       .changed_at = rows.time(6),
                       .provenance = read_provenance(database, rows.integer(0))});
  }
  return history;
}

void write_core(brain::Database& database, const Soul& core) {
  database.execute("UPDATE memory_state SET core_soul = ?", {dump(to_json(core))});
}

}  // namespace

void SoulStore::seed(const Soul& core) {
  if (ledger_.database().query_integer("SELECT core_soul IS NULL FROM memory_state") == 1) {
    write_core(ledger_.database(), core);
  }
}

Result<> SoulStore::replace_core(Soul core) {
  if (!core.identity.empty()) {
    TRY(ledger_.clean_text("identity", core.identity));
  }
  for (std::string& value : core.values) {
    TRY(ledger_.clean_text("values", value));
  }
  for (std::string& pattern : core.patterns) {
    TRY(ledger_.clean_text("patterns", pattern));
  }
  write_core(ledger_.database(), core);
  return {};
}

Soul SoulStore::current(std::string_view scope) const {
  return with_changes(read_core_soul(ledger_.database()),
                      read_changes(ledger_.database(), /*includes_profile=*/false), scope);
}

std::vector<SoulChange> SoulStore::history() const {
  return read_soul_history(ledger_.database());
}

Result<bool> SoulStore::apply(SoulChange change) {
  Soul soul = current(change.provenance.scope);
  return apply_to(soul, std::move(change));
}

Result<bool> SoulStore::apply_to(Soul& soul, SoulChange change) {
  TRY(clean(change));
  TRY(ledger_.check(change.provenance));
  change.text = known_wording(soul, change);
  const bool differs = fold(soul, change);
  if (std::max(soul.values.size(), soul.patterns.size()) > max_list_entries && !change.is_removal) {
    return fail(ErrorCode::validation_failed,
                fmt::format("the soul holds at most {} values and as many patterns", max_list_entries));
  }
  brain::Transaction transaction(ledger_.database());
  const auto addition = last_addition(ledger_.database(), change);
  if (addition && change.is_removal) {
    // A removal holds the text too, so it has to go when the addition is forgotten.
    change.provenance.origins.push_back(id_of(ledger_.database(), *addition));
  }
  if (differs) {
    change.id = new_id("soul");
    write(change, StageKey::none);
  } else if (addition && !change.is_removal) {
    ledger_.add_provenance(*addition, change.provenance);
  }
  transaction.commit();
  return differs;
}

Result<> SoulStore::replace(const Soul& wanted, const std::string& source, const std::string& scope) {
  Soul present = current(scope);
  std::vector<SoulChange> changes;
  if (wanted.identity != present.identity) {
    const bool is_removal = wanted.identity.empty();
    changes.push_back({.part = SoulPart::identity,
                       .is_removal = is_removal,
                       .text = is_removal ? present.identity : wanted.identity});
  }
  add_list_changes(changes, SoulPart::value, present.values, wanted.values);
  add_list_changes(changes, SoulPart::pattern, present.patterns, wanted.patterns);

  brain::Transaction transaction(ledger_.database(), brain::Durability::synced);
  for (SoulChange& change : changes) {
    change.source = source;
    change.provenance.scope = scope;
    std::ignore = TRY(apply_to(present, std::move(change)));
  }
  transaction.commit();
  return {};
}

Result<> SoulStore::insert(SoulChange change, StageKey stage) {
  TRY(clean(change));
  write(change, stage);
  return {};
}

Result<> SoulStore::clean(SoulChange& change) const {
  change.changed_at = change.changed_at.value_or(ledger_.now());
  TRY(ledger_.clean_text(name_of(change.part), change.text));
  return ledger_.clean_label("source", change.source);
}

void SoulStore::write(const SoulChange& change, StageKey stage) {
  const ItemKey key = ledger_.add({.id = change.id,
                                   .kind = ItemKind::soul_change,
                                   .text = change.text,
                                   .provenance = change.provenance,
                                   .stage = stage});
  ledger_.database().execute(
      "INSERT INTO memory_soul_changes VALUES (?, ?, ?, ?, ?)",
      {key, name_of(change.part), change.is_removal, change.source, change.changed_at});
}

Soul with_changes(Soul core, const std::vector<SoulChange>& changes, std::string_view scope) {
  for (const SoulChange& change : changes) {
    if (is_seen_from(scope, change.provenance.scope)) {
      fold(core, change);
    }
  }
  return core;
}

Soul read_core_soul(brain::Database& database) {
  brain::Rows row = database.query("SELECT coalesce(core_soul, '{}') FROM memory_state");
  row.next();
  return soul_from_json(parse_stored_json(row.view(0))).value();
}

std::vector<SoulChange> read_soul_history(brain::Database& database) {
  return read_changes(database, /*includes_profile=*/true);
}

Result<> check_soul_size(const json::value& value) {
  const json::object& soul = object_or_empty(value);
  for (const auto& [part, max_entries] :
       {std::pair("values", max_list_entries), std::pair("patterns", max_list_entries),
        std::pair("profile", max_profile_entries)}) {
    if (array_at(soul, part).size() > max_entries) {
      return invalid_field(part, fmt::format("holds at most {} entries", max_entries));
    }
  }
  std::size_t size = string_at(soul, "identity").size();
  for (const std::string_view part : {"identity", "values", "patterns"}) {
    for (const json::value& entry : array_at(soul, part)) {
      size += entry.is_string() ? entry.get_string().size() : 0;
    }
    if (size > max_soul_bytes) {
      return invalid_field(part, "makes the soul's identity, values and patterns longer than 256 KiB in all",
                           ErrorCode::too_large);
    }
  }
  return {};
}

Result<Soul> soul_from_json(const json::value& value, Soul base, std::string path) {
  Fields fields(value, std::move(path));
  base.identity = fields.string("identity").value_or(base.identity);
  base.values = fields.strings("values").value_or(base.values);
  base.patterns = fields.strings("patterns").value_or(base.patterns);
  return fields.result(std::move(base));
}

json::object to_json(const Soul& soul) {
  return {{"identity", soul.identity},
          {"values", json::value_from(soul.values)},
          {"patterns", json::value_from(soul.patterns)}};
}

}  // namespace engine::memory

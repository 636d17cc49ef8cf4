#include "memory/profile.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include <fmt/format.h>

#include "base/fields.hpp"
#include "base/ids.hpp"
#include "brain/transaction.hpp"
#include "memory/item_json.hpp"
#include "memory/item_record.hpp"
#include "memory/knowledge.hpp"
#include "memory/overrides.hpp"
#include "memory/search/words.hpp"
#include "memory/wording.hpp"

namespace engine::memory {
namespace {

constexpr std::string_view learning_source = "learning";
constexpr std::string_view owner_source = "api";
constexpr double min_support = 0.5;

/// The entries that stand in scope ?1 at time ?2, newest first. A fact that is missing counts as ended.
constexpr std::string_view standing_sql = R"(
    SELECT entry.key, entry.id, entry.text, change.source, change.changed_at
    FROM memory_soul_changes AS change CROSS JOIN memory_live AS entry ON entry.key = change.item
    WHERE part = 'profile' AND NOT is_removal AND entry.scope IN ('', ?1)
      AND NOT EXISTS (
        SELECT 1 FROM memory_echoes AS link CROSS JOIN memory_soul_changes AS removal USING (item)
        CROSS JOIN memory_live AS live ON live.key = link.item
        WHERE origin = entry.id AND removal.is_removal AND live.scope IN ('', ?1))
      AND NOT EXISTS (
        SELECT 1 FROM memory_echoes AS link WHERE link.item = entry.key AND NOT EXISTS (
          SELECT 1 FROM memory_live AS live CROSS JOIN memory_facts AS fact ON fact.item = live.key
          WHERE live.id = link.origin AND valid_from <= ?2 AND coalesce(valid_until > ?2, TRUE)))
    ORDER BY change.item DESC)";

ProfileEntry entry_from(const brain::Rows& row, brain::Database& database) {
  return {.id = row.text(1),
          .part = SoulPart::profile,
          .text = row.text(2),
          .source = row.text(3),
          .changed_at = row.time(4),
          .provenance = read_provenance(database, row.integer(0))};
}

std::vector<ProfileEntry> read_standing(brain::Database& database, std::string_view scope, Time now,
                                        std::size_t limit) {
  const auto is_overridden_here = [&](const std::string& fact_id) {
    const auto key = scope.empty() ? std::nullopt : find_item(database, fact_id, ItemKind::fact);
    return key && is_overridden(database, read_fact(database, *key).value(), scope, now);
  };
  std::vector<ProfileEntry> entries;
  for (brain::Rows rows = database.query(standing_sql, {scope, now});
       entries.size() < limit && rows.next();) {
    ProfileEntry entry = entry_from(rows, database);
    if (std::ranges::none_of(entry.provenance.origins, is_overridden_here)) {
      entries.push_back(std::move(entry));
    }
  }
  std::ranges::reverse(entries);
  return entries;
}

bool is_removed_by_owner(brain::Database& database, std::string_view entry_id, std::string_view scope) {
  return database
      .query(R"(
          SELECT 1 FROM memory_echoes CROSS JOIN memory_soul_changes USING (item) CROSS JOIN memory_live ON key = item
          WHERE origin = ? AND is_removal AND source != ? AND scope IN ('', ?))",
             {entry_id, learning_source, scope})
      .next();
}

/// The ids of the entries that a fact has or had.
std::vector<std::string> entries_of(brain::Database& database, std::string_view fact_id) {
  std::vector<std::string> ids;
  for (brain::Rows rows =
           database.query("SELECT id FROM memory_echoes CROSS JOIN memory_soul_changes USING (item) "
                          "CROSS JOIN memory_live ON key = item WHERE origin = ? AND NOT is_removal",
                          {fact_id});
       rows.next();) {
    ids.push_back(rows.text(0));
  }
  return ids;
}

bool states(const ProfileEntry& entry, std::string_view fact_id) {
  return std::ranges::count(entry.provenance.origins, fact_id) > 0;
}

/// The same words may state several facts of their message, and are out of date once any of those is.
void add_other_facts(ProfileEntry& entry, brain::Database& database) {
  Provenance& provenance = entry.provenance;
  for (const Fact& fact :
       read_all(database, read_fact, "SELECT item FROM memory_sources WHERE message_id = ?",
                {provenance.sources.front().message_id})) {
    // Forgetting the entry will erase these too, so some words in common are not enough.
    const bool is_stated =
        fact.value.empty() ? support_for(fact.content, entry.text) == 1 : is_stated_by(fact, entry.text);
    const bool is_of_same_sentence = std::ranges::any_of(
        fact.provenance.sources, [&](const Source& source) { return source.quotation.contains(entry.text); });
    if (is_stated && is_of_same_sentence && fact.type == FactType::fact &&
        fact.provenance.scope == provenance.scope && !fact.valid_until && !states(entry, fact.id)) {
      provenance.origins.push_back(fact.id);
    }
  }
}

std::unexpected<Error> too_many() {
  return fail(ErrorCode::validation_failed,
              fmt::format("`profile` holds at most {} entries", max_profile_entries), {{"field", "profile"}});
}

}  // namespace

std::vector<ProfileEntry> Profile::entries(std::string_view scope) const {
  return read_profile(ledger_.database(), scope, ledger_.now());
}

std::optional<ProfileEntry> Profile::find(std::string_view id) const {
  brain::Rows row = ledger_.database().query(
      "SELECT key, id, text, source, changed_at FROM memory_live CROSS JOIN memory_soul_changes ON item = "
      "key "
      "WHERE id = ? AND part = 'profile' AND NOT is_removal",
      {id});
  return row.next() ? std::optional(entry_from(row, ledger_.database())) : std::nullopt;
}

bool Profile::is_withdrawn(std::string_view id, std::string_view scope) const {
  brain::Database& database = ledger_.database();
  const bool is_visible = database
                              .query(R"(
      SELECT 1 FROM memory_live AS entry WHERE id = ? AND scope IN ('', ?) AND NOT EXISTS (
        SELECT 1 FROM memory_echoes CROSS JOIN memory_items AS fact ON fact.id = origin
        WHERE item = entry.key AND fact.set_aside))",
                                     {id, scope})
                              .next();
  return !is_visible || is_removed_by_owner(database, id, scope);
}

bool Profile::is_unused() const {
  return !ledger_.database().query("SELECT 1 FROM memory_soul_changes WHERE part = 'profile'").next();
}

bool Profile::awaits(const Fact& fact) const {
  // The attribute's latest entry decides. Values that got none may have come since, such as one from a file.
  constexpr std::string_view sql = R"(
      SELECT NOT EXISTS (SELECT 1 FROM memory_echoes AS removal CROSS JOIN memory_live ON key = removal.item
                         WHERE removal.origin = entry.id AND scope IN ('', ?1))
      FROM memory_facts AS earlier CROSS JOIN memory_live AS replaced ON replaced.key = earlier.item
      CROSS JOIN memory_echoes AS link ON link.origin = replaced.id
      CROSS JOIN memory_soul_changes AS change ON change.item = link.item
      CROSS JOIN memory_live AS entry ON entry.key = link.item
      WHERE subject_key IN (?2, ?3) AND attribute_key = ?4 AND attribute_key != '' AND entry.scope IN ('', ?1)
        AND (replaced_by IS NOT NULL OR replaced.scope != ?1)
      ORDER BY entry.key DESC LIMIT 1)";
  const std::string& scope = fact.provenance.scope;
  return ledger_.database().query_integer(
             sql, {scope, scoped_key(scope, fact.subject), scoped_key("", fact.subject),
                   comparable_name(fact.attribute)}) == 1;
}

Result<bool> Profile::add(const Fact& fact, std::string words, const std::string& source,
                          const std::optional<Source>& said_in) {
  brain::Database& database = ledger_.database();
  const std::string& scope = fact.provenance.scope;
  const std::vector<ProfileEntry> present = entries(scope);
  const auto was_unwanted = [&](const std::string& id) { return is_removed_by_owner(database, id, scope); };
  const auto says_it = [&](const ProfileEntry& entry) {
    return states(entry, fact.id) || comparable_statement(entry.text) == comparable_statement(words);
  };
  if (fact.valid_until.value_or(Time::max()) <= ledger_.now() || std::ranges::any_of(present, says_it) ||
      std::ranges::any_of(entries_of(database, fact.id), was_unwanted)) {
    return false;
  }
  if (present.size() >= max_profile_entries) {
    return too_many();
  }
  ProfileEntry entry{.text = std::move(words),
                     .source = source,
                     .changed_at = fact.valid_from,
                     .provenance = {.origins = {fact.id}, .scope = scope}};
  if (said_in) {
    entry.provenance.sources.push_back({said_in->task_id, said_in->message_id, entry.text});
    add_other_facts(entry, database);
  }
  TRY(write(std::move(entry)));
  return true;
}

void Profile::add_content_of(const Fact& fact) {
  // A fact that does not fit is still recalled like any other.
  std::ignore = add(fact, fact.content, std::string(owner_source));
}

bool Profile::reword(ItemKey entry, std::string words) {
  if (!ledger_.clean_text("profile", words) || words.size() > max_profile_entry_bytes) {
    return false;
  }
  ledger_.correct(entry, words);
  ledger_.database().execute("UPDATE memory_soul_changes SET source = ? WHERE item = ?",
                             {owner_source, entry});
  for (const ItemKey removal : dependants_of(ledger_.database(), entry)) {
    ledger_.rewrite(removal, words);
  }
  return true;
}

void Profile::tie_only_to(ItemKey entry, std::string_view fact_id) {
  ledger_.database().execute("DELETE FROM memory_echoes WHERE item = ? AND origin != ?", {entry, fact_id});
}

bool Profile::drop(std::string_view fact_id, const Provenance& cause) {
  for (const ProfileEntry& entry : entries(cause.scope)) {
    if (states(entry, fact_id) && entry.provenance.scope == cause.scope && entry.source != owner_source) {
      return remove(entry, std::string(learning_source), cause).has_value();
    }
  }
  return false;
}

Result<> Profile::replace(std::vector<WantedEntry> wanted, const std::string& source,
                          const std::string& scope) {
  if (wanted.size() > max_profile_entries) {
    return too_many();
  }
  brain::Transaction transaction(ledger_.database(), brain::Durability::synced);
  std::vector<ProfileEntry> present =
      read_standing(ledger_.database(), scope, ledger_.now(), std::numeric_limits<std::size_t>::max());
  std::vector<ProfileEntry> added;
  std::set<std::string> seen;
  for (WantedEntry& entry : wanted) {
    TRY(ledger_.clean_text("profile", entry.text));
    if (!seen.insert(entry.text).second) {
      continue;
    }
    if (const auto same = std::ranges::find(present, entry.text, &ProfileEntry::text);
        same != present.end()) {
      present.erase(same);
      continue;
    }
    ProfileEntry& fresh = added.emplace_back(
        ProfileEntry{.text = std::move(entry.text), .source = source, .provenance = {.scope = scope}});
    // A new wording still ends with its facts, and is forgotten with them and with their message.
    if (const auto old = std::ranges::find(present, entry.id, &ProfileEntry::id); old != present.end()) {
      fresh.provenance.origins = old->provenance.origins;
    }
  }
  for (const ProfileEntry& entry : present) {
    TRY(remove(entry, source, {.scope = scope}));
  }
  for (ProfileEntry& entry : added) {
    TRY(write(std::move(entry)));
  }
  transaction.commit();
  return {};
}

Result<> Profile::replace_with_soul(const Soul& soul, std::optional<std::vector<WantedEntry>> wanted,
                                    const std::string& scope) {
  brain::Transaction transaction(ledger_.database(), brain::Durability::synced);
  TRY(soul_.replace(soul, std::string(owner_source), scope));
  if (wanted) {
    TRY(replace(std::move(*wanted), std::string(owner_source), scope));
  }
  transaction.commit();
  return {};
}

Result<> Profile::write(ProfileEntry entry) {
  if (!entry.is_removal && entry.text.size() > max_profile_entry_bytes) {
    return fail(ErrorCode::validation_failed,
                fmt::format("an entry of `profile` may have at most {} bytes", max_profile_entry_bytes),
                {{"field", "profile"}});
  }
  TRY(ledger_.check(entry.provenance));
  entry.id = new_id("soul");
  entry.part = SoulPart::profile;
  brain::Transaction transaction(ledger_.database());
  TRY(soul_.insert(std::move(entry), StageKey::none));
  transaction.commit();
  return {};
}

Result<> Profile::remove(const ProfileEntry& entry, const std::string& source, Provenance cause) {
  // A removal holds the text too, so it has to go when the entry is forgotten.
  cause.origins = {entry.id};
  return write({.is_removal = true, .text = entry.text, .source = source, .provenance = std::move(cause)});
}

bool is_stated_by(const Fact& fact, std::string_view words) {
  if (fact.value.empty()) {
    return support_for(fact.content, words) >= min_support;
  }
  return support_for(fact.value, words) == 1 || sentences_quoted(words, fact.value);
}

bool is_profile_entry(brain::Database& database, ItemKey key) {
  return database.query("SELECT 1 FROM memory_soul_changes WHERE item = ? AND part = 'profile'", {key})
      .next();
}

std::vector<ProfileEntry> read_profile(brain::Database& database, std::string_view scope, Time now) {
  // An import or an undone rewind can leave more than fit.
  return read_standing(database, scope, now, max_profile_entries);
}

json::object with_profile(json::object soul, const std::vector<ProfileEntry>& entries) {
  if (entries.empty()) {
    return soul;
  }
  json::array& list = soul["profile"].emplace_array();
  for (const ProfileEntry& entry : entries) {
    json::object item = with_provenance({{"id", entry.id},
                                         {"text", entry.text},
                                         {"source", entry.source},
                                         {"changed_at", to_json(entry.changed_at)},
                                         {"fact_ids", json::value_from(entry.provenance.origins)}},
                                        entry.provenance);
    item.erase("echoes");
    list.push_back(std::move(item));
  }
  return soul;
}

Result<std::optional<std::vector<WantedEntry>>> wanted_profile_from(const json::value& soul) {
  Fields fields(soul);
  const json::array* list = fields.array("profile");
  if (list == nullptr) {
    return fields.result(std::optional<std::vector<WantedEntry>>());
  }
  std::vector<WantedEntry> wanted;
  for (const json::value& given : *list) {
    const json::value object = given.is_string() ? json::object{{"text", given}} : given;
    Fields entry(object, "profile");
    wanted.push_back({entry.string("id").value_or(""), entry.required_string("text")});
    fields.adopt(entry);
  }
  return fields.result(std::optional(std::move(wanted)));
}

}  // namespace engine::memory

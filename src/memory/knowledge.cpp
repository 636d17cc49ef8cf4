#include "memory/knowledge.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

#include <fmt/format.h>

#include "base/bytes.hpp"
#include "base/ids.hpp"
#include "brain/transaction.hpp"
#include "memory/overrides.hpp"
#include "memory/search/words.hpp"
#include "memory/validity.hpp"

namespace engine::memory {
namespace {

std::optional<Time> optional_time(const brain::Rows& row, int column) {
  return row.is_null(column) ? std::nullopt : std::optional(row.time(column));
}

std::optional<std::string> optional_text(const brain::Rows& row, int column) {
  return row.is_null(column) ? std::nullopt : std::optional(row.text(column));
}

/// Equal for two facts with the same value. It is a digest, since the content can be long.
std::string value_key(const ItemLedger& ledger, const Fact& fact) {
  const bool has_value = !fact.attribute.empty() && !fact.value.empty();
  return to_hex(
      sha256(ledger.comparable(has_value ? fact.value : fact.content) + fact.masked_values).substr(0, 16));
}

std::string subject_key(const Fact& fact) {
  return scoped_key(fact.provenance.scope, fact.subject);
}

void confirm(Fact& fact, Time now) {
  const double before = confidence_at(fact, now);
  fact.confidence = before + (1 - before) / 4;
  fact.confirmed_at = now;
}

/// Makes the same fact visible again if it is set aside, since a new one would duplicate it once it is
/// brought back. The values of an attribute follow one another instead.
std::optional<ItemKey> revive_fact(const ItemLedger& ledger, const Fact& fact) {
  brain::Database& database = ledger.database();
  if (!fact.attribute.empty() || fact.valid_until) {
    return std::nullopt;
  }
  const auto key = database.query_integer(R"(
      SELECT key FROM memory_facts JOIN memory_items ON key = item
      WHERE subject_key = ? AND attribute_key = '' AND value_key = ? AND type = ? AND valid_until IS NULL
        AND set_aside AND NOT EXISTS (SELECT 1 FROM memory_echoes AS echo WHERE echo.item = key))",
                                          {subject_key(fact), value_key(ledger, fact), name_of(fact.type)});
  return revive(database, key);
}

/// Finds another fact with the same value, if it had not ended by then and no other value comes in between. A
/// value that returns after another is a new fact, unless it is one that was learned from this very message.
/// Only the items before `end` are looked at.
std::optional<ItemKey> duplicate_of(const ItemLedger& ledger, const Fact& fact,
                                    ItemKey end = std::numeric_limits<ItemKey>::max()) {
  const auto& sources = fact.provenance.sources;
  return ledger.database().query_integer(
      R"(
      SELECT item FROM memory_facts CROSS JOIN memory_live ON key = item
      WHERE subject_key = ?1 AND attribute_key = ?2 AND value_key = ?3 AND item < ?8 AND type = ?4 AND id != ?9 AND (
        +item IN (SELECT item FROM memory_sources WHERE message_id = ?7)
        OR (valid_from = ?5 AND stated_until = ?6)
        OR ((valid_until IS NULL OR valid_until > ?5) AND (?6 IS NULL OR ?6 > valid_from) AND valid_from <= coalesce((
          SELECT next.valid_from FROM memory_facts AS next CROSS JOIN memory_live AS live ON live.key = next.item
          WHERE next.subject_key = ?1 AND next.attribute_key = ?2 AND next.attribute_key != ''
            AND next.valid_from > ?5 AND live.id != ?9
          ORDER BY next.valid_from LIMIT 1), valid_from)))
      ORDER BY valid_from LIMIT 1)",
      {subject_key(fact), comparable_name(fact.attribute), value_key(ledger, fact), name_of(fact.type),
       fact.valid_from, fact.valid_until, sources.empty() ? "" : sources.front().message_id, end, fact.id});
}

/// A fact of the stage that has the same value as this one, and no other value between them. The windows
/// must be settled.
std::optional<ItemKey> staged_twin_of(brain::Database& database, ItemKey key, StageKey stage) {
  return database.query_integer(R"(
      SELECT twin.item FROM memory_facts AS fact
      CROSS JOIN memory_facts AS twin USING (subject_key, attribute_key, value_key, type)
      CROSS JOIN memory_items AS other ON other.key = twin.item
      WHERE fact.item = ? AND other.stage = ? AND NOT other.set_aside
        AND coalesce(twin.valid_until, fact.valid_from) >= fact.valid_from
        AND coalesce(fact.valid_until, twin.valid_from) >= twin.valid_from)",
                                {key, std::to_underlying(stage)});
}

/// An imported entry of the profile stands only while its fact does. So if that fact is left out as a
/// duplicate, the one that is kept takes the entry over, unless it has one already.
void pass_on_profile_entries(brain::Database& database, std::string_view duplicate_id,
                             std::string_view kept_id) {
  if (!database
           .query("SELECT 1 FROM memory_echoes CROSS JOIN memory_soul_changes USING (item) WHERE origin = ?",
                  {kept_id})
           .next()) {
    database.execute(
        "UPDATE memory_echoes SET origin = ? WHERE origin = ? AND +item IN (SELECT item FROM "
        "memory_soul_changes)",
        {kept_id, duplicate_id});
  }
}

bool has_same_attribute(const Fact& one, const Fact& other) {
  return subject_key(one) == subject_key(other) &&
         comparable_name(one.attribute) == comparable_name(other.attribute);
}

bool has_same_words(const Fact& one, const Fact& other) {
  return std::tie(one.subject, one.attribute, one.value, one.content, one.type) ==
         std::tie(other.subject, other.attribute, other.value, other.content, other.type);
}

/// For a fact that comes with its secrets masked already. Nothing shows that two masks stand for the same.
void keep_masks_apart(Fact& fact) {
  if (security::contains_mask(fact.content) || security::contains_mask(fact.value)) {
    fact.masked_values = fact.id;
  }
}

}  // namespace

Result<StoredFact> Knowledge::store(Fact fact) {
  fact.stated_until = fact.valid_until;
  fact.replaced_by.reset();
  fact.reopened = false;
  fact.id = new_id("fact");
  TRY(clean(fact));
  TRY(ledger_.check(fact.provenance));
  const auto duplicate = duplicate_of(ledger_, fact);
  if (fact.type == FactType::rule && !duplicate && fact.valid_until.value_or(Time::max()) > ledger_.now()) {
    TRY(check_rule_fits(fact));
  }
  brain::Transaction transaction(ledger_.database());
  const auto known = duplicate ? duplicate : revive_fact(ledger_, fact);
  if (known) {
    merge(*known, fact);
  }
  const ItemKey key = known ? *known : write(fact, StageKey::none);
  std::vector<std::string> replaced = settle(key);
  transaction.commit();
  StoredFact stored{read_fact(ledger_.database(), key).value(), duplicate.has_value(), std::move(replaced)};
  std::erase(stored.replaced, stored.fact.id);
  return stored;
}

Result<StoredFact> Knowledge::correct(Fact fact) {
  brain::Database& database = ledger_.database();
  const ItemKey key = find_item(database, fact.id, ItemKind::fact).value();
  const Fact before = read_fact(database, key).value();
  keep_masks_apart(fact);
  TRY(clean(fact));
  const bool is_reworded = !has_same_words(fact, before);
  if (const auto twin = is_reworded ? duplicate_of(ledger_, fact) : std::nullopt) {
    const std::string id = id_of(database, *twin);
    return fail(ErrorCode::conflict, fmt::format("{} says that already: delete this one instead", id),
                {{"id", id}});
  }
  if (fact.type == FactType::rule && fact.valid_until.value_or(Time::max()) > ledger_.now() &&
      (is_reworded || fact.valid_until != before.stated_until)) {
    TRY(check_rule_fits(fact));
  }

  brain::Transaction transaction(database);
  fact.stated_until = fact.valid_until;
  if (fact.stated_until != before.stated_until) {
    database.execute("DELETE FROM memory_endings WHERE item = ?", {key});
  }
  if (has_same_attribute(fact, before) && fact.stated_until == before.stated_until) {
    fact.valid_until = before.valid_until;
  } else {
    fact.replaced_by.reset();
  }
  const std::vector<ItemKey> once_replaced = facts_replaced_by(database, key);
  save(key, fact);
  if (is_reworded) {
    database.execute(
        "UPDATE memory_facts SET subject = ?, attribute = ?, value = ?, subject_key = ?, attribute_key = ?, "
        "value_key = ?, type = ? WHERE item = ?",
        {fact.subject, fact.attribute, fact.value, subject_key(fact), comparable_name(fact.attribute),
         value_key(ledger_, fact), name_of(fact.type), key});
    ledger_.correct(key, fact.content);
  } else {
    database.execute("UPDATE memory_items SET corrected_at = ? WHERE key = ?", {ledger_.now(), key});
  }
  std::vector<std::string> replaced = settle(key);
  settle_windows(database, sink_, once_replaced);
  transaction.commit();
  std::erase(replaced, fact.id);
  return StoredFact{.fact = read_fact(database, key).value(), .replaced = std::move(replaced)};
}

bool Knowledge::reinforce(std::string_view id) {
  return change(id, [this](Fact& fact) { confirm(fact, ledger_.now()); });
}

bool Knowledge::weaken(std::string_view id) {
  return change(id, [](Fact& fact) { fact.confidence /= 2; });
}

bool Knowledge::close(std::string_view id, Time until) {
  return change(id, [until](Fact& fact) {
    fact.valid_until = fact.stated_until = std::max(until, *fact.valid_from);
    fact.replaced_by.reset();
  });
}

bool Knowledge::reopen(std::string_view id) {
  return change(id, [this](Fact& fact) {
    ledger_.database().execute(
        "DELETE FROM memory_endings WHERE item = (SELECT key FROM memory_items WHERE id = ?)", {fact.id});
    fact.reopened = fact.reopened || fact.replaced_by.has_value();
    fact.valid_until = fact.stated_until = std::nullopt;
    fact.replaced_by.reset();
    sink_.report({.kind = "fact_reopened", .fields = {{"id", fact.id}}});
  });
}

std::optional<Fact> Knowledge::find(std::string_view id) const {
  return find_fact(ledger_.database(), id);
}

std::vector<Fact> Knowledge::current_rules(std::string_view scope) const {
  std::vector<Fact> rules =
      read_all(ledger_.database(), read_fact,
               "SELECT item FROM memory_facts INDEXED BY memory_rules CROSS JOIN memory_live ON key = item "
               "WHERE type = 'rule' AND (valid_until IS NULL OR valid_until > ?) AND scope IN ('', ?) "
               "ORDER BY confirmed_at DESC",
               {ledger_.now(), scope});
  std::erase_if(
      rules, [&](const Fact& rule) { return is_overridden(ledger_.database(), rule, scope, ledger_.now()); });
  return rules;
}

Result<> Knowledge::check_rule_fits(const Fact& rule) const {
  // Each is shown to the model with its id and date. An unscoped rule must fit beside those of every scope.
  constexpr std::size_t bytes_around_each = 120;
  const auto others = ledger_.database().query_integer(
      R"(
      WITH sizes (scope, bytes) AS (
        SELECT scope, sum(length(CAST(text AS BLOB)) + ?1) FROM memory_facts CROSS JOIN memory_live ON key = item
        WHERE type = 'rule' AND (valid_until IS NULL OR valid_until > ?2) AND id != ?3
          AND NOT (attribute_key != '' AND subject_key = ?4 AND attribute_key = ?5)
        GROUP BY scope)
      SELECT coalesce((SELECT bytes FROM sizes WHERE scope = ''), 0)
           + coalesce((SELECT max(bytes) FROM sizes WHERE scope != '' AND ?6 IN ('', scope)), 0))",
      {bytes_around_each, ledger_.now(), rule.id, subject_key(rule), comparable_name(rule.attribute),
       rule.provenance.scope});
  const std::size_t bytes =
      static_cast<std::size_t>(others.value()) + rule.content.size() + bytes_around_each;
  if (bytes <= max_rule_bytes_) {
    return {};
  }
  return fail(
      ErrorCode::validation_failed,
      fmt::format("The rule does not fit: the model is given every rule, which would take {} bytes of the {} "
                  "that they may have. Shorten it, or remove another rule",
                  bytes, max_rule_bytes_),
      {{"field", "content"}});
}

bool Knowledge::would_replace_rule(const Fact& fact) const {
  return ledger_.database()
      .query(R"(
          SELECT 1 FROM memory_facts INDEXED BY memory_rules CROSS JOIN memory_live ON key = item
          WHERE type = 'rule' AND valid_until IS NULL AND subject_key = ? AND attribute_key = ? AND attribute_key != '')",
             {subject_key(fact), comparable_name(fact.attribute)})
      .next();
}

Result<std::optional<ItemKey>> Knowledge::insert(Fact fact, StageKey stage) {
  keep_masks_apart(fact);
  TRY(clean(fact));
  brain::Database& database = ledger_.database();
  // What has been stored since the stage began is left to `merge_staged`.
  const ItemKey end = first_staged(database, stage).value_or(std::numeric_limits<ItemKey>::max());
  if (const auto duplicate = duplicate_of(ledger_, fact, end)) {
    pass_on_profile_entries(database, fact.id, id_of(database, *duplicate));
    return std::optional<ItemKey>();
  }
  return std::optional(write(fact, stage));
}

std::size_t Knowledge::merge_staged(ItemKey key, StageKey stage) {
  brain::Database& database = ledger_.database();
  std::size_t merged = 0;
  while (const auto twin = staged_twin_of(database, key, stage)) {
    Fact staged = read_fact(database, *twin).value();
    staged.valid_until.reset();
    std::erase_if(staged.provenance.sources,
                  [&](const Source& source) { return source.message_id == staged.id; });
    pass_on_profile_entries(database, staged.id, id_of(database, key));
    const std::vector<ItemKey> once_replaced = facts_replaced_by(database, *twin);
    ledger_.erase(*twin);
    merge(key, staged);
    settle(key);
    settle_windows(database, sink_, once_replaced);
    ++merged;
  }
  return merged;
}

std::vector<std::string> Knowledge::settle(ItemKey key) {
  return settle_windows(ledger_.database(), sink_, windows_near(ledger_.database(), key));
}

Result<> Knowledge::clean(Fact& fact) const {
  const Time now = ledger_.now();
  fact.confirmed_at = fact.confirmed_at.value_or(now);
  fact.valid_from = fact.valid_from.value_or(std::min(now, fact.valid_until.value_or(now)));
  if (fact.valid_until && fact.valid_until < fact.valid_from) {
    return fail(ErrorCode::validation_failed, "`valid_until` must not be before `valid_from`",
                {{"field", "valid_until"}});
  }
  if (std::clamp(fact.confidence, 0.0, 1.0) != fact.confidence) {
    return fail(ErrorCode::validation_failed, "`confidence` must be from 0 to 1", {{"field", "confidence"}});
  }
  for (const std::string* text : {&fact.subject, &fact.value, &fact.content}) {
    fact.masked_values += ledger_.secrets_in(*text);
  }
  // The bare value may be a password that only the content names as one.
  if (("\n" + fact.masked_values).contains("\n" + fact.value + "\n") &&
      ledger_.secrets_in(fact.value).empty()) {
    fact.value.clear();
  }
  TRY(ledger_.clean_text("content", fact.content));
  TRY(ledger_.clean_name("subject", fact.subject));
  TRY(ledger_.clean_label("attribute", fact.attribute));
  TRY(ledger_.clean_label("value", fact.value));
  return ledger_.clean_label("source", fact.source);
}

ItemKey Knowledge::write(const Fact& fact, StageKey stage) {
  const ItemKey key = ledger_.add({.id = fact.id,
                                   .kind = ItemKind::fact,
                                   .text = fact.content,
                                   .heading = heading_of(fact),
                                   .provenance = fact.provenance,
                                   .stage = stage});
  ledger_.database().execute(
      "INSERT INTO memory_facts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      {key, fact.subject, fact.attribute, fact.value, subject_key(fact), comparable_name(fact.attribute),
       value_key(ledger_, fact), name_of(fact.type), fact.source, fact.confidence, fact.confirmed_at,
       fact.valid_from, fact.stated_until, fact.valid_until, fact.replaced_by, fact.reopened});
  return key;
}

void Knowledge::merge(ItemKey key, const Fact& duplicate) {
  const auto& sources = duplicate.provenance.sources;
  const bool names_a_message = !sources.empty() && !sources.front().message_id.empty();
  if (!ledger_.add_provenance(key, duplicate.provenance) && names_a_message) {
    return;
  }
  Fact fact = read_fact(ledger_.database(), key).value();
  confirm(fact, ledger_.now());
  fact.confidence = std::max(fact.confidence, duplicate.confidence);
  fact.valid_from = std::min(fact.valid_from, duplicate.valid_from);
  if (duplicate.valid_until) {
    fact.valid_until = fact.stated_until = duplicate.valid_until;
    fact.replaced_by.reset();
  }
  save(key, fact);
}

bool Knowledge::change(std::string_view id, const std::function<void(Fact&)>& edit) {
  const auto key = find_item(ledger_.database(), id, ItemKind::fact);
  if (!key) {
    return false;
  }
  Fact fact = read_fact(ledger_.database(), *key).value();
  edit(fact);
  brain::Transaction transaction(ledger_.database());
  save(*key, fact);
  settle(*key);
  transaction.commit();
  return true;
}

void Knowledge::save(ItemKey key, const Fact& fact) {
  ledger_.database().execute(
      "UPDATE memory_facts SET confidence = ?, confirmed_at = ?, valid_from = ?, stated_until = ?, "
      "valid_until = ?, replaced_by = ?, reopened = ? WHERE item = ?",
      {fact.confidence, fact.confirmed_at, fact.valid_from, fact.stated_until, fact.valid_until,
       fact.replaced_by, fact.reopened, key});
}

std::optional<Fact> read_fact(brain::Database& database, ItemKey key) {
  brain::Rows row = database.query(
      "SELECT id, subject, attribute, value, text, type, confidence, source, confirmed_at, valid_from, "
      "valid_until, replaced_by, stated_until, reopened FROM memory_facts JOIN memory_live ON key = item "
      "WHERE item = ?",
      {key});
  if (!row.next()) {
    return std::nullopt;
  }
  return Fact{.id = row.text(0),
              .subject = row.text(1),
              .attribute = row.text(2),
              .value = row.text(3),
              .content = row.text(4),
              .type = enum_named<FactType>(row.view(5)).value(),
              .confidence = row.number(6),
              .source = row.text(7),
              .confirmed_at = row.time(8),
              .valid_from = row.time(9),
              .valid_until = optional_time(row, 10),
              .provenance = read_provenance(database, key),
              .replaced_by = optional_text(row, 11),
              .stated_until = optional_time(row, 12),
              .reopened = row.integer(13) != 0};
}

std::optional<Fact> find_fact(brain::Database& database, std::string_view id) {
  const auto key = find_item(database, id, ItemKind::fact);
  return key ? read_fact(database, *key) : std::nullopt;
}

std::vector<Fact> read_current_facts(brain::Database& database, std::size_t limit, std::string_view scope,
                                     Time now) {
  return read_all(database, read_fact,
                  "SELECT item FROM memory_facts CROSS JOIN memory_live ON key = item "
                  "WHERE (valid_until IS NULL OR valid_until > ?) AND scope IN ('', ?) "
                  "ORDER BY confirmed_at DESC, item DESC LIMIT ?",
                  {now, scope, limit});
}

std::vector<Fact> read_facts_from(brain::Database& database, std::string_view message_id,
                                  std::string_view scope) {
  return read_all(database, read_fact,
                  "SELECT item FROM memory_sources CROSS JOIN memory_items ON key = item "
                  "WHERE message_id = ? AND scope = ? ORDER BY item",
                  {message_id, scope});
}

}  // namespace engine::memory

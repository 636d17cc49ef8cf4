#include "memory/people.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/ids.hpp"
#include "brain/transaction.hpp"
#include "memory/item_record.hpp"
#include "memory/search/words.hpp"

namespace engine::memory {
namespace {

std::vector<Alias> read_aliases(brain::Database& database, ItemKey person) {
  brain::Rows rows = database.query(
      "SELECT key, id, text FROM memory_names JOIN memory_live ON key = item "
      "WHERE person = ? AND item != person ORDER BY item",
      {person});
  std::vector<Alias> aliases;
  while (rows.next()) {
    aliases.push_back({rows.text(1), rows.text(2), read_provenance(database, rows.integer(0))});
  }
  return aliases;
}

std::optional<ItemKey> name_item(brain::Database& database, std::string_view name, std::string_view scope) {
  return database.query_integer(
      "SELECT item FROM memory_names JOIN memory_live ON key = item WHERE name_key = ?",
      {scoped_key(scope, name)});
}

/// Makes a person of this name visible again, since a new one would duplicate them once they are brought
/// back.
std::optional<ItemKey> revive_person(brain::Database& database, std::string_view name,
                                     std::string_view scope) {
  const auto key = database.query_integer(
      "SELECT item FROM memory_names JOIN memory_items ON key = item "
      "WHERE name_key = ? AND item = person AND set_aside",
      {scoped_key(scope, name)});
  return revive(database, key);
}

/// The same for a relationship.
std::optional<ItemKey> revive_relationship(brain::Database& database, ItemKey person,
                                           std::string_view relation, ItemKey other) {
  const auto key = database.query_integer(
      "SELECT item FROM memory_relationships JOIN memory_items ON key = item "
      "WHERE person = ? AND other = ? AND relation_key = ? AND set_aside",
      {person, other, comparable_name(relation)});
  return revive(database, key);
}

std::unexpected<Error> name_is_taken(brain::Database& database, std::string_view name, ItemKey owner) {
  const std::string id = id_of(database, owner);
  return fail(ErrorCode::conflict, fmt::format("{} already goes by the name `{}`", id, name), {{"id", id}});
}

/// Erases an item in favour of one that says the same, which takes over its messages.
ItemKind merge_into(ItemLedger& ledger, ItemKey kept, ItemKey duplicate) {
  ItemRecord record = read_record(ledger.database(), duplicate);
  std::erase_if(record.sources, [&](const Source& source) { return source.message_id == record.id; });
  ledger.add_provenance(kept, {.sources = std::move(record.sources)});
  ledger.erase(duplicate);
  return record.kind;
}

/// The first two columns of every row.
std::vector<std::pair<ItemKey, ItemKey>> pairs_of(brain::Rows rows) {
  std::vector<std::pair<ItemKey, ItemKey>> pairs;
  while (rows.next()) {
    pairs.emplace_back(rows.integer(0), rows.integer(1));
  }
  return pairs;
}

}  // namespace

Result<Person> People::add(std::string name, std::vector<std::string> aliases, const Provenance& provenance) {
  TRY(ledger_.check(provenance));
  brain::Database& database = ledger_.database();
  // Two people may share a nickname, so only a person's own name joins them.
  const auto own_name = std::ranges::find_if(aliases, [&](const std::string& alias) {
    const auto item = name_item(database, alias, provenance.scope);
    return item && item == key_of(alias, provenance.scope);
  });
  if (!key_of(name, provenance.scope) && own_name != aliases.end()) {
    std::swap(name, *own_name);
  }
  brain::Transaction transaction(database);
  const auto person = TRY(find_or_add(std::move(name), provenance));
  for (std::string& alias : aliases) {
    TRY(add_alias(person, std::move(alias), provenance));
  }
  transaction.commit();
  return read_person(database, person).value();
}

Result<std::string> People::relate(Relationship relationship) {
  TRY(ledger_.check(relationship.provenance));
  brain::Transaction transaction(ledger_.database());
  const ItemKey person = TRY(find_or_add(relationship.person, relationship.provenance));
  const ItemKey other = TRY(find_or_add(relationship.other, relationship.provenance));
  relationship.id = new_id("rel");
  const auto revived = [&] {
    return revive_relationship(ledger_.database(), person, relationship.relation, other);
  };
  if (const auto known = key_of(person, relationship.relation, other).or_else(revived)) {
    ledger_.add_provenance(*known, relationship.provenance);
    relationship.id = id_of(ledger_.database(), *known);
  } else {
    TRY(insert(relationship, person, other, StageKey::none));
  }
  transaction.commit();
  return relationship.id;
}

Result<Person> People::add_with_relationships(Person person) {
  std::vector<std::string> aliases;
  std::ranges::transform(person.aliases, std::back_inserter(aliases), &Alias::name);
  brain::Transaction transaction(ledger_.database());
  auto added = TRY(add(std::move(person.name), std::move(aliases), person.provenance));
  for (Relationship& relationship : person.relationships) {
    relationship.person = added.name;
    relationship.provenance.scope = person.provenance.scope;
    TRY(relate(relationship));
  }
  transaction.commit();
  return find(added.id).value();
}

std::optional<Person> People::find(std::string_view id) const {
  const auto key = find_item(ledger_.database(), id, ItemKind::person);
  return key ? read_person(ledger_.database(), *key) : std::nullopt;
}

std::optional<Person> People::named(std::string_view name, std::string_view scope) const {
  const auto key = key_of(name, scope);
  return key ? read_person(ledger_.database(), *key) : std::nullopt;
}

std::optional<Relationship> People::find_relationship(std::string_view id) const {
  const auto key = find_item(ledger_.database(), id, ItemKind::relationship);
  return key ? read_relationship(ledger_.database(), *key) : std::nullopt;
}

Result<> People::rename(std::string_view id, std::string name) {
  TRY(ledger_.clean_name("name", name));
  brain::Database& database = ledger_.database();
  const ItemKey key = find_record(database, id).value().key;
  const std::string scope = read_provenance(database, key).scope;
  if (const auto same = name_item(database, name, scope); same && same != key) {
    return name_is_taken(database, name, key_of(name, scope).value());
  }
  brain::Transaction transaction(database);
  database.execute("UPDATE memory_names SET name_key = ? WHERE item = ?", {scoped_key(scope, name), key});
  ledger_.correct(key, name);
  transaction.commit();
  return {};
}

Result<> People::give_alias(std::string_view id, std::string name) {
  TRY(ledger_.clean_name("aliases", name));
  brain::Database& database = ledger_.database();
  const ItemKey person = find_item(database, id, ItemKind::person).value();
  const Provenance provenance{.scope = read_provenance(database, person).scope};
  const auto owner = key_of(name, provenance.scope);
  if (owner && owner != person) {
    return name_is_taken(database, name, *owner);
  }
  return owner ? Result<>() : add_alias(person, std::move(name), provenance);
}

Result<> People::correct(Relationship relationship) {
  TRY(ledger_.clean_name("person", relationship.person));
  TRY(ledger_.clean_name("relation", relationship.relation));
  TRY(ledger_.clean_name("other", relationship.other));
  brain::Database& database = ledger_.database();
  const ItemKey key = find_item(database, relationship.id, ItemKind::relationship).value();
  const std::string& scope = relationship.provenance.scope;
  const auto person_named = [&](const std::string& name) {
    const auto known = key_of(name, scope);
    return known ? *known : find_or_add(name, {.scope = scope}).value();
  };
  brain::Transaction transaction(database);
  const ItemKey person = person_named(relationship.person);
  const ItemKey other = person_named(relationship.other);
  if (const auto same = key_of(person, relationship.relation, other); same && same != key) {
    const std::string id = id_of(database, *same);
    return fail(ErrorCode::conflict, fmt::format("{} says that already: delete this one instead", id),
                {{"id", id}});
  }
  database.execute("UPDATE memory_relationships SET person = ?, other = ?, relation_key = ? WHERE item = ?",
                   {person, other, comparable_name(relationship.relation), key});
  ledger_.correct(key, relationship.relation);
  transaction.commit();
  return {};
}

std::vector<ItemKind> People::merge_staged(StageKey stage) {
  brain::Database& database = ledger_.database();
  const auto first = first_staged(database, stage);
  std::vector<ItemKind> merged;
  for (const auto& [kept, staged] : pairs_of(database.query(R"(
      SELECT name.item, twin.item FROM memory_names AS name
      CROSS JOIN memory_items AS own ON own.key = name.item
      CROSS JOIN memory_names AS twin USING (name_key)
      CROSS JOIN memory_items AS its ON its.key = twin.item
      WHERE name.item > ? AND own.stage = 0 AND NOT own.set_aside AND its.stage = ?)",
                                                            {first, std::to_underlying(stage)}))) {
    const auto owner = database.query_integer("SELECT person FROM memory_names WHERE item = ?", {kept});
    database.execute("UPDATE memory_names SET person = ? WHERE person = ?", {owner, staged});
    database.execute("UPDATE memory_relationships SET person = ? WHERE person = ?", {owner, staged});
    database.execute("UPDATE memory_relationships SET other = ? WHERE other = ?", {owner, staged});
    merged.push_back(merge_into(ledger_, kept, staged));
  }
  for (const auto& [kept, staged] : pairs_of(database.query(R"(
      SELECT min(link.item), twin.item FROM memory_relationships AS twin
      CROSS JOIN memory_items AS its ON its.key = twin.item
      CROSS JOIN memory_relationships AS link USING (person, other, relation_key)
      CROSS JOIN memory_items AS own ON own.key = link.item
      WHERE twin.item >= ?1 AND its.stage = ?2 AND own.stage != ?2 AND NOT own.set_aside GROUP BY twin.item)",
                                                            {first, std::to_underlying(stage)}))) {
    merged.push_back(merge_into(ledger_, kept, staged));
  }
  return merged;
}

Result<ItemKey> People::insert_name(Alias name, std::optional<ItemKey> person, StageKey stage) {
  TRY(ledger_.clean_name("name", name.name));
  const ItemKey key = ledger_.add({.id = name.id,
                                   .kind = person ? ItemKind::alias : ItemKind::person,
                                   .text = name.name,
                                   .provenance = name.provenance,
                                   .stage = stage});
  ledger_.database().execute("INSERT INTO memory_names VALUES (?, ?, ?)",
                             {key, person.value_or(key), scoped_key(name.provenance.scope, name.name)});
  return key;
}

Result<> People::insert(Relationship relationship, ItemKey person, ItemKey other, StageKey stage) {
  TRY(ledger_.clean_name("relation", relationship.relation));
  const ItemKey key = ledger_.add({.id = relationship.id,
                                   .kind = ItemKind::relationship,
                                   .text = relationship.relation,
                                   .provenance = relationship.provenance,
                                   .stage = stage});
  ledger_.database().execute("INSERT INTO memory_relationships VALUES (?, ?, ?, ?)",
                             {key, person, other, comparable_name(relationship.relation)});
  return {};
}

std::optional<ItemKey> People::key_of(std::string_view name, std::string_view scope, StageKey stage) const {
  return ledger_.database().query_integer(R"(
      SELECT person FROM memory_names JOIN memory_items AS name ON name.key = item
      WHERE name_key = ?1 AND ((?2 > 0 AND stage = ?2) OR EXISTS (SELECT 1 FROM memory_live WHERE key = item)))",
                                          {scoped_key(scope, name), std::to_underlying(stage)});
}

std::optional<ItemKey> People::key_of(ItemKey person, std::string_view relation, ItemKey other) const {
  return ledger_.database().query_integer(
      "SELECT item FROM memory_relationships JOIN memory_live ON key = item "
      "WHERE person = ? AND other = ? AND relation_key = ?",
      {person, other, comparable_name(relation)});
}

Result<ItemKey> People::find_or_add(std::string name, const Provenance& provenance) {
  TRY(ledger_.clean_name("name", name));
  const auto revived = [&] { return revive_person(ledger_.database(), name, provenance.scope); };
  if (const auto known = key_of(name, provenance.scope).or_else(revived)) {
    ledger_.add_provenance(*known, provenance);
    return *known;
  }
  return insert_name({new_id("person"), std::move(name), provenance}, std::nullopt, StageKey::none);
}

Result<> People::add_alias(ItemKey person, std::string name, const Provenance& provenance) {
  TRY(ledger_.clean_name("aliases", name));
  const auto owner = key_of(name, provenance.scope);
  if (!owner) {
    insert_name({new_id("alias"), std::move(name), provenance}, person, StageKey::none).value();
  } else if (owner == person) {
    ledger_.add_provenance(name_item(ledger_.database(), name, provenance.scope).value(), provenance);
  }
  return {};
}

std::optional<Person> read_person(brain::Database& database, ItemKey key) {
  brain::Rows row = database.query("SELECT id, text FROM memory_live WHERE key = ? AND kind = ?",
                                   {key, std::to_underlying(ItemKind::person)});
  if (!row.next()) {
    return std::nullopt;
  }
  auto relationships =
      read_all(database, read_relationship,
               "SELECT item FROM memory_relationships WHERE person = ?1 OR other = ?1 ORDER BY +item", {key});
  return Person{row.text(0), row.text(1), read_aliases(database, key), std::move(relationships),
                read_provenance(database, key)};
}

std::optional<Relationship> read_relationship(brain::Database& database, ItemKey key) {
  brain::Rows row = database.query(R"(
      SELECT edge.id, one.text, edge.text, two.text FROM memory_relationships
      JOIN memory_live AS edge ON edge.key = item
      JOIN memory_live AS one ON one.key = person
      JOIN memory_live AS two ON two.key = other
      WHERE item = ?)",
                                   {key});
  if (!row.next()) {
    return std::nullopt;
  }
  return Relationship{row.text(0), row.text(1), row.text(2), row.text(3), read_provenance(database, key)};
}

std::vector<ItemKey> people_in(brain::Database& database, ItemKey item) {
  return keys_of(database.query(R"(
      SELECT person FROM memory_names JOIN memory_live ON key = item WHERE item = ?1
      UNION ALL SELECT person FROM memory_relationships JOIN memory_live ON key = item WHERE item = ?1
      UNION ALL SELECT other FROM memory_relationships JOIN memory_live ON key = item WHERE item = ?1)",
                                {item}));
}

}  // namespace engine::memory

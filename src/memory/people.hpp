#pragma once

#include <optional>
#include <string>
#include <vector>

#include "memory/ledger.hpp"

namespace engine::memory {

struct Alias {
  std::string id;
  std::string name;
  Provenance provenance;
};

/// Reads "`person` is `relation` of `other`", as in "Ana is sister of user". Both are names.
struct Relationship {
  std::string id;
  std::string person;
  std::string relation;
  std::string other;
  Provenance provenance;
};

struct Person {
  std::string id;
  std::string name;
  std::vector<Alias> aliases;
  /// Those in which the person stands on either side.
  std::vector<Relationship> relationships;
  Provenance provenance;
};

/// The social graph, of which each scope has its own. What else is known of a person is kept as facts with
/// the name as their subject. Writes fail if a name is blank or too long, and with `conflict` if a message is
/// forgotten or set aside.
class People {
 public:
  explicit People(ItemLedger& ledger) : ledger_(ledger) {}

  /// Adds to the person who goes by `name`, or else to the one whose own name is among the aliases, or else
  /// to a new person. An alias that is somebody else's is left out.
  Result<Person> add(std::string name, std::vector<std::string> aliases, const Provenance& provenance);
  /// Adds either person who is new. Returns the relationship's id, which is the old one's if it was known.
  Result<std::string> relate(Relationship relationship);
  /// Both of the above, all or nothing. The person stands first in each of the relationships.
  Result<Person> add_with_relationships(Person person);

  [[nodiscard]] std::optional<Person> find(std::string_view id) const;
  /// By name or alias, in any letter case.
  [[nodiscard]] std::optional<Person> named(std::string_view name, std::string_view scope = "") const;
  [[nodiscard]] std::optional<Relationship> find_relationship(std::string_view id) const;

  // These fail with `conflict` if the result would be the same as another item.
  /// Gives a person or an alias another name.
  Result<> rename(std::string_view id, std::string name);
  /// Adds an alias to the person of that id.
  Result<> give_alias(std::string_view id, std::string name);
  /// Overwrites the relationship of that id, and adds either person who is new.
  Result<> correct(Relationship relationship);

  // Each of these adds an item under the id that it has, without looking for a duplicate or a tombstone.
  /// An alias of `person`, or without one a new person.
  Result<ItemKey> insert_name(Alias name, std::optional<ItemKey> person, StageKey stage);
  Result<> insert(Relationship relationship, ItemKey person, ItemKey other, StageKey stage);

  /// Once a stage is visible: merges its people into those who were given the same name while it was being
  /// filled. Returns the kinds of the items that went.
  std::vector<ItemKind> merge_staged(StageKey stage);

  /// Who goes by this name in that very scope, among those who are visible or in `stage`.
  [[nodiscard]] std::optional<ItemKey> key_of(std::string_view name, std::string_view scope,
                                              StageKey stage = StageKey::none) const;
  [[nodiscard]] std::optional<ItemKey> key_of(ItemKey person, std::string_view relation, ItemKey other) const;

 private:
  Result<ItemKey> find_or_add(std::string name, const Provenance& provenance);
  Result<> add_alias(ItemKey person, std::string name, const Provenance& provenance);

  ItemLedger& ledger_;
};

/// Nothing if there is no such person, or they are not visible.
std::optional<Person> read_person(brain::Database& database, ItemKey key);
std::optional<Relationship> read_relationship(brain::Database& database, ItemKey key);
/// The people whom a person, alias or relationship item refers to.
std::vector<ItemKey> people_in(brain::Database& database, ItemKey item);

}  // namespace engine::memory

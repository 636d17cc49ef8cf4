#pragma once

// Items of any kind with their links to messages, visible or not, as forgetting needs them.

#include <optional>
#include <string>
#include <vector>

#include "brain/database.hpp"
#include "memory/item.hpp"

namespace engine::memory {

struct ItemRecord {
  ItemKey key = 0;
  std::string id;
  ItemKind kind = ItemKind::episode;
  std::string text;
  /// Only a fact has these two.
  std::string subject;
  std::string value;
  /// It is an episode that holds a message word for word.
  bool is_verbatim = false;
  std::vector<Source> sources;
  /// The replies whose calls wrote it.
  std::vector<std::string> written_for;
};

ItemRecord read_record(brain::Database& database, ItemKey key);
std::optional<ItemRecord> find_record(brain::Database& database, std::string_view id);

/// The items that have this message as a source or an origin, or that one of its calls wrote.
std::vector<ItemKey> items_linked_to(brain::Database& database, std::string_view message_id);
/// The facts whose subject is one of a person's names.
std::vector<ItemKey> facts_about(brain::Database& database, ItemKey person);
/// The items that cannot be kept without this one: a person's aliases and relationships, and the removal of
/// a part of the soul.
std::vector<ItemKey> dependants_of(brain::Database& database, ItemKey key);

}  // namespace engine::memory

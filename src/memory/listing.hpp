#pragma once

// Shows memory to its owner, who sees every scope. Each item comes as JSON, with its sources. These only
// read, so they may run on a worker.

#include <optional>
#include <string>

#include "base/fields.hpp"
#include "brain/database.hpp"
#include "memory/item.hpp"

namespace engine::memory {

/// What is absent filters nothing.
struct ListFilter {
  Store store = Store::episodes;
  /// Empty means the unscoped.
  std::optional<std::string> scope;
  /// One of the store's kinds, such as "summary", "rule" or "relationship".
  std::optional<std::string> type;
  /// A task that the item came from.
  std::optional<std::string> task_id;
  /// An episode's speaker, a fact's subject, or any name of a person, in comparable form.
  std::optional<std::string> name;
  /// In comparable form.
  std::optional<std::string> attribute;
  std::optional<bool> has_ended;
  /// Bounds on an episode's `occurred_at` or a fact's `valid_from`. The second is exclusive.
  std::optional<Time> since;
  std::optional<Time> until;
};

/// Reads the filters that a store has.
ListFilter read_list_filter(Fields& fields, Store store);

struct ItemPage {
  json::array items;
  /// The `before` of the next page, if there is one.
  std::optional<ItemKey> next;
};

/// The latest to be stored come first. A page of very long items ends before `limit`.
ItemPage list_items(brain::Database& database, const ListFilter& filter, std::size_t limit,
                    std::optional<ItemKey> before, Time now);

/// `not_found` unless the store has a visible item with this id.
Result<json::object> read_item(brain::Database& database, Store store, std::string_view id, Time now);

/// Each scope that has items, with how many each store's list has.
json::array list_scopes(brain::Database& database);

}  // namespace engine::memory

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/enum_names.hpp"

namespace engine::memory {

/// An item's row in the brain. Ids are for the outside; keys never leave this module.
using ItemKey = std::int64_t;

/// The numbers are stored.
enum class ItemKind { episode = 0, fact = 1, person = 2, alias = 3, relationship = 4, soul_change = 5 };
BOOST_DESCRIBE_ENUM(ItemKind, episode, fact, person, alias, relationship, soul_change)

/// What can be searched. The numbers are stored.
enum class Store { episodes = 0, knowledge = 1, social = 2 };
inline constexpr std::size_t store_count = 3;

template <class T>
using PerStore = std::array<T, store_count>;

constexpr std::optional<Store> store_of(ItemKind kind) {
  switch (kind) {
    case ItemKind::episode:
      return Store::episodes;
    case ItemKind::fact:
      return Store::knowledge;
    case ItemKind::person:
    case ItemKind::alias:
    case ItemKind::relationship:
      return Store::social;
    case ItemKind::soul_change:
      break;
  }
  return std::nullopt;
}

inline constexpr std::size_t max_memory_text_bytes = std::size_t{1} << 20;
/// For a subject, an attribute, a speaker, a name and the like.
inline constexpr std::size_t max_memory_label_bytes = 512;

struct Scored {
  ItemKey key;
  double score;
};

/// A message that an item was learned from.
struct Source {
  std::string task_id;
  /// An item that came from no message is its own source, and has its own id here.
  std::string message_id;
  /// The user's words that support the item, if there are any.
  std::string quotation;

  bool operator==(const Source&) const = default;
};

struct Provenance {
  std::vector<Source> sources;
  /// The ids of what else it was made from: the message that a reply answers, the messages that a summary
  /// covers, or the addition to the soul that a removal takes back. It is erased with any of them. The brain
  /// and bundles have them under the name `echoes`.
  std::vector<std::string> origins;
  /// The scope in which it was learned, and in which it stays. Empty for none.
  std::string scope;
  /// When its owner last corrected it.
  std::optional<Time> corrected_at;
};

/// A scope sees itself and the unscoped.
constexpr bool is_seen_from(std::string_view scope, std::string_view scope_of_item) {
  return scope_of_item.empty() || scope_of_item == scope;
}

}  // namespace engine::memory

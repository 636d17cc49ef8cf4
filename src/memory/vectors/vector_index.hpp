#pragma once

// Vectors in the brain. A search first shortlists by their signs, one bit each, and then compares exactly.
// sqlite-vec is loaded into a connection when that first needs it.

#include <span>
#include <string>
#include <vector>

#include "brain/database.hpp"
#include "memory/item.hpp"
#include "memory/vectors/embedding_wire.hpp"

namespace engine::memory {

struct VectorIndex {
  std::int64_t key;
  std::string model;
  /// The embedding of a fixed text, which shows whether the model behind the name has changed.
  Vector probe;
  ItemKey filled_to = 0;
};

struct QueryVector {
  std::int64_t index;
  Vector vector;
};

struct ItemToEmbed {
  ItemKey key;
  Store store;
  std::string text;
};

brain::Blob bytes_of(const Vector& vector);
Vector vector_from(std::string_view bytes);
/// A bit for each dimension, padded to whole machine words, which are the fastest to compare.
std::string signs_of(const Vector& vector);

/// Newest first.
std::vector<VectorIndex> vector_indexes(brain::Database& database);
VectorIndex create_vector_index(brain::Database& database, std::string model, Vector probe);
/// Deletes a part of it. Call it until it returns false.
bool shrink_vector_index(brain::Database& database, std::int64_t index);

/// The next `count` searchable items after `filled_to` that have no vector.
std::vector<ItemToEmbed> items_to_embed(brain::Database& database, const VectorIndex& index,
                                        std::size_t count);
/// Counts no further than `limit`.
std::int64_t count_items_after(brain::Database& database, ItemKey key, std::int64_t limit);

/// Stores each item's vector and moves `filled_to` past them. An item that has been erased meanwhile, or
/// whose vector has no direction, is skipped.
void add_vectors(brain::Database& database, VectorIndex& index, std::span<const ItemToEmbed> items,
                 std::span<const Vector> vectors);
/// Moves `filled_to` past all items, when none is left to embed.
void mark_full(brain::Database& database, VectorIndex& index);
/// Moves every index back, so that it comes to this item again.
void refill_from(brain::Database& database, ItemKey key);
/// Removes the item from the tables of sign bits. Call it before its vectors are deleted.
void remove_signs(brain::Database& database, ItemKey key);

/// Cosines, highest first.
std::vector<Scored> find_closest(brain::Database& database, const QueryVector& query, Store store,
                                 std::size_t count);

}  // namespace engine::memory

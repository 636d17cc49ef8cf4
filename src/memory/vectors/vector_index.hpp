#pragma once

// Vectors in the brain, one for each passage of an item. A search first shortlists by their signs, one bit
// each, and then compares exactly. sqlite-vec is loaded into a connection when that first needs it.

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "brain/database.hpp"
#include "memory/search/query.hpp"
#include "memory/vectors/embedding_wire.hpp"

namespace engine::memory {

struct VectorIndex {
  std::int64_t key;
  std::string model;
  /// The embedding of a fixed text, which shows whether the model behind the name has changed.
  Vector probe;
  ItemKey filled_to = 0;
  /// How widely the model's cosines vary among unrelated texts. It is 0 until the index has its references.
  double spread = 0;
};

/// The items of one store in one scope, which are searched apart from all others.
enum class Section : std::int64_t {};
Section section_of(Store store, std::string_view scope);

/// What is kept of a text's embedding.
struct StoredEmbedding {
  Vector vector;
  /// The signs of each content word's vector, one word after another.
  std::string word_signs;
};

struct PassageToEmbed {
  ItemKey key;
  Section section;
  /// Among its item's passages, from 0.
  std::int64_t number;
  Passage place;
  /// It begins with the item's speaker or subject.
  std::string text;
  bool is_last;
};

struct PassageVector {
  std::int64_t key;
  ItemKey item;
  Passage place;
  Vector vector;
};

/// Newest first.
std::vector<VectorIndex> vector_indexes(brain::Database& database);
VectorIndex create_vector_index(brain::Database& database, std::string model, Vector probe);
/// Deletes a part of it. Call it until it returns false.
bool shrink_vector_index(brain::Database& database, std::int64_t index);
/// Stores the embeddings of the reference texts, and the spread that they show.
void add_references(brain::Database& database, VectorIndex& index,
                    std::span<const StoredEmbedding> references);

/// Up to `count` passages that have no vector, in order. It looks at a limited number of items, and moves
/// `filled_to` past those at the start that need nothing.
std::vector<PassageToEmbed> passages_to_embed(brain::Database& database, VectorIndex& index,
                                              std::size_t count);
/// Counts no further than `limit`.
std::int64_t count_items_after(brain::Database& database, ItemKey key, std::int64_t limit);

/// Stores each passage's embedding, and moves `filled_to` past the items that are now complete. An item that
/// has been erased meanwhile is skipped.
void add_vectors(brain::Database& database, VectorIndex& index, std::span<const PassageToEmbed> passages,
                 std::span<const StoredEmbedding> embeddings);
/// Moves every index back, so that it comes to this item again.
void refill_from(brain::Database& database, ItemKey key);
/// Removes the item from the tables of sign bits, in a brain of any released format. Call it before its
/// vectors are deleted.
void remove_signs(brain::Database& database, ItemKey key);

using PassageVisitor = std::function<void(const PassageVector&)>;

/// Visits all passages of a small section, or else the few hundred whose signs are closest to `direction`.
void visit_nearest(brain::Database& database, std::int64_t index, Section section, const Vector& direction,
                   const PassageVisitor& visit);
void visit_first_passages(brain::Database& database, std::int64_t index, ItemKey item, std::size_t count,
                          const PassageVisitor& visit);
std::string word_signs_of(brain::Database& database, std::int64_t passage_key);

std::vector<StoredEmbedding> read_references(brain::Database& database, std::int64_t index);
/// The first passages of up to `count` items, drawn evenly from the sections. The draw is the same each time.
std::vector<StoredEmbedding> read_sample(brain::Database& database, std::int64_t index,
                                         std::span<const Section> sections, std::size_t count);

}  // namespace engine::memory

#pragma once

// One FTS5 table for all stores. It says which items hold a term; scoring is done outside it.

#include <functional>
#include <vector>

#include "brain/database.hpp"
#include "memory/item.hpp"
#include "memory/search/terms.hpp"

namespace engine::memory {

struct Posting {
  ItemKey key;
  int occurrences;
  /// Of the item, in words.
  int length;
};

struct KeywordTotals {
  std::int64_t items = 0;
  std::int64_t words = 0;
};

inline constexpr std::string_view memory_keyword_table = "memory_keywords";

/// Calls `visit` with each row of an FTS5 table that matches, in order, and with how often it does.
void for_each_match(brain::Database& database, std::string_view table, std::string_view expression,
                    const std::function<void(std::int64_t row, int occurrences)>& visit);

void add_keywords(brain::Database& database, ItemKey key, Store store, const IndexedTerms& terms);
/// The `text` of the terms that an item is filed under, if it is.
std::optional<std::string> stored_keywords(brain::Database& database, ItemKey key);
void remove_keywords(brain::Database& database, ItemKey key);

// These count items that are not visible too.
PerStore<KeywordTotals> keyword_totals(brain::Database& database);
/// In the order of their keys.
PerStore<std::vector<Posting>> find_postings(brain::Database& database, std::string_view expression);
bool has_postings(brain::Database& database, std::string_view expression);

/// FTS5 only marks words as deleted. These rewrite the index without them: begin, then continue until false.
/// Other writes may come in between.
void begin_keyword_purge(brain::Database& database, std::string_view table = memory_keyword_table);
bool continue_keyword_purge(brain::Database& database, std::string_view table = memory_keyword_table);

}  // namespace engine::memory

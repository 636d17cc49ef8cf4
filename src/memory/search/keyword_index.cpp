#include "memory/search/keyword_index.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sqlite3.h>

#include "brain/transaction.hpp"

namespace engine::memory {
namespace {

// A row's id is the item's key, then its store, then its length, so scoring a match needs no other look-up.
constexpr std::int64_t length_span = 1 << 14;
constexpr std::int64_t key_span = length_span * 4;

constexpr int pages_per_step = 96;

/// Empty levels cost two bytes each, so a few do no harm.
constexpr std::size_t max_levels = 32;

/// One word can match several of an expression's alternatives, so the most frequent of them counts.
void count_occurrences(const Fts5ExtensionApi* api, Fts5Context* match, sqlite3_context* result,
                       int /*argument_count*/, sqlite3_value** /*arguments*/) {
  int occurrences = 0;
  for (int phrase = 0; phrase < api->xPhraseCount(match); ++phrase) {
    Fts5PhraseIter position;
    int column = 0;
    int offset = 0;
    int count = 0;
    for (api->xPhraseFirst(match, phrase, &position, &column, &offset); column >= 0;
         api->xPhraseNext(match, &position, &column, &offset)) {
      ++count;
    }
    occurrences = std::max(occurrences, count);
  }
  sqlite3_result_int(result, occurrences);
}

void add_occurrences_function(brain::Database& database) {
  fts5_api* api = nullptr;
  sqlite3_stmt* statement = nullptr;
  sqlite3_prepare_v2(database.handle(), "SELECT fts5(?)", -1, &statement, nullptr);
  sqlite3_bind_pointer(statement, 1, static_cast<void*>(&api), "fts5_api_ptr", nullptr);
  sqlite3_step(statement);
  sqlite3_finalize(statement);
  if (api == nullptr ||
      api->xCreateFunction(api, "occurrences", nullptr, count_occurrences, nullptr) != SQLITE_OK) {
    throw brain::StorageError(sqlite3_errmsg(database.handle()));
  }
}

void add_to_totals(brain::Database& database, std::int64_t row, int sign) {
  database.execute(
      "UPDATE memory_keyword_totals SET items = items + ?1, words = words + ?1 * ?2 WHERE store = ?3",
      {sign, row % length_span, row % key_span / length_span});
}

/// Returns false if there was nothing to merge.
bool merge_segments(brain::Database& database, std::string_view table, int pages) {
  const auto before = sqlite3_total_changes64(database.handle());
  database.execute(fmt::format("INSERT INTO {0} ({0}, rank) VALUES ('merge', ?)", table), {pages});
  return sqlite3_total_changes64(database.handle()) - before >= 2;
}

std::uint64_t take_varint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (bool more = true; more && !bytes.empty(); bytes.remove_prefix(1)) {
    value = value << 7 | (bytes.front() & 0x7F);
    more = (bytes.front() & 0x80) != 0;
  }
  return value;
}

/// The "structure record" of the FTS5 documentation, which lists the index's segments by level.
struct Structure {
  std::string cookie;
  std::string counters;
  std::vector<std::string> levels;
};

Structure read_structure(brain::Database& database, std::string_view table) {
  brain::Rows row = database.query(fmt::format("SELECT block FROM {}_data WHERE id = 10", table));
  row.next();
  Structure structure{.cookie = std::string(row.view(0).substr(0, 4))};
  std::string_view record = row.view(0).substr(4);
  const auto take_fields = [&record](std::uint64_t count) {
    const std::string_view start = record;
    for (; count > 0 && !record.empty(); --count) {
      take_varint(record);
    }
    return std::string(start.substr(0, start.size() - record.size()));
  };
  const std::uint64_t levels = take_varint(record);
  structure.counters = take_fields(2);
  while (structure.levels.size() < levels && !record.empty()) {
    // A level has the number of segments being merged, the number of all, and three fields for each.
    std::string_view ahead = record;
    take_varint(ahead);
    structure.levels.push_back(take_fields(2 + 3 * take_varint(ahead)));
  }
  return structure;
}

/// FTS5 drops deleted words only when it merges into its top level, so that must not be an empty one. SQLite
/// 3.40 also adds two levels with each full merge, and at 2,000 the index reads as corrupt. Only a rebuild of
/// the whole index would remove them, so this edits the record.
void drop_empty_levels(brain::Database& database, std::string_view table) {
  // A merge of no pages makes this connection read the record again when it next needs it.
  merge_segments(database, table, 0);
  auto [cookie, counters, levels] = read_structure(database, table);
  const std::string empty(2, '\0');
  for (std::size_t level = levels.size(); level-- > 0;) {
    if (levels[level] == empty && (level + 1 == levels.size() || levels.size() > max_levels)) {
      levels.erase(levels.begin() + static_cast<std::ptrdiff_t>(level));
    }
  }
  // FTS5 has at most 64 levels in use, so their number is a varint of one byte.
  const std::string record =
      fmt::format("{}{}{}{}", cookie, static_cast<char>(levels.size()), counters, fmt::join(levels, ""));
  database.execute(fmt::format("UPDATE {}_data SET block = ? WHERE id = 10", table), {brain::Blob{record}});
}

/// An index of one segment is never merged, whatever deleted words that holds.
void add_segment(brain::Database& database, std::string_view table) {
  brain::Transaction transaction(database);
  database.execute(fmt::format("INSERT INTO {} (rowid, terms) VALUES (-1, 'x')", table));
  database.execute(fmt::format("DELETE FROM {} WHERE rowid = -1", table));
  transaction.commit();
}

}  // namespace

void for_each_match(brain::Database& database, std::string_view table, std::string_view expression,
                    const std::function<void(std::int64_t row, int occurrences)>& visit) {
  database.set_up_once(add_occurrences_function);
  brain::Rows rows = database.query(
      fmt::format("SELECT rowid, occurrences({0}) FROM {0} WHERE {0} MATCH ? ORDER BY rowid", table),
      {expression});
  while (rows.next()) {
    visit(rows.integer(0), static_cast<int>(rows.integer(1)));
  }
}

void add_keywords(brain::Database& database, ItemKey key, Store store, const IndexedTerms& terms) {
  const auto length = std::min(static_cast<std::int64_t>(terms.length), length_span - 1);
  const std::int64_t row = key * key_span + std::to_underlying(store) * length_span + length;
  database.execute("INSERT INTO memory_keywords (rowid, terms) VALUES (?, ?)", {row, terms.text});
  add_to_totals(database, row, 1);
}

std::optional<std::string> stored_keywords(brain::Database& database, ItemKey key) {
  brain::Rows row = database.query("SELECT terms FROM memory_keywords WHERE rowid BETWEEN ? AND ?",
                                   {key * key_span, (key + 1) * key_span - 1});
  return row.next() ? std::optional(row.text(0)) : std::nullopt;
}

void remove_keywords(brain::Database& database, ItemKey key) {
  const auto row = database.query_integer("SELECT rowid FROM memory_keywords WHERE rowid BETWEEN ? AND ?",
                                          {key * key_span, (key + 1) * key_span - 1});
  if (row) {
    database.execute("DELETE FROM memory_keywords WHERE rowid = ?", {row});
    add_to_totals(database, *row, -1);
  }
}

PerStore<KeywordTotals> keyword_totals(brain::Database& database) {
  PerStore<KeywordTotals> totals;
  for (brain::Rows rows = database.query("SELECT store, items, words FROM memory_keyword_totals");
       rows.next();) {
    totals.at(rows.integer(0)) = {rows.integer(1), rows.integer(2)};
  }
  return totals;
}

PerStore<std::vector<Posting>> find_postings(brain::Database& database, std::string_view expression) {
  PerStore<std::vector<Posting>> postings;
  for_each_match(database, memory_keyword_table, expression, [&](std::int64_t row, int occurrences) {
    postings.at(row % key_span / length_span)
        .push_back({row / key_span, occurrences, static_cast<int>(row % length_span)});
  });
  return postings;
}

bool has_postings(brain::Database& database, std::string_view expression) {
  return database.query("SELECT 1 FROM memory_keywords WHERE memory_keywords MATCH ?", {expression}).next();
}

void begin_keyword_purge(brain::Database& database, std::string_view table) {
  add_segment(database, table);
  brain::Transaction transaction(database);
  // By default FTS5 leaves a merge unfinished when writes have made two or three new segments meanwhile.
  database.execute(fmt::format("INSERT INTO {0} ({0}, rank) VALUES ('usermerge', 2)", table));
  drop_empty_levels(database, table);
  // A negative count starts a merge of everything.
  merge_segments(database, table, -pages_per_step);
  transaction.commit();
}

bool continue_keyword_purge(brain::Database& database, std::string_view table) {
  return merge_segments(database, table, pages_per_step);
}

}  // namespace engine::memory

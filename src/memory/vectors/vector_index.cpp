#include "memory/vectors/vector_index.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <sqlite3.h>

#include "base/bytes.hpp"
#include "brain/transaction.hpp"
#include "memory/vectors/passages.hpp"
#include "memory/vectors/vector_math.hpp"

namespace engine::memory {
namespace {

/// About this many are compared exactly.
constexpr std::int64_t shortlist_size = 500;
/// One item in this many is in the sample. A prime, so that regular patterns in the items do not show in it.
constexpr std::int64_t sample_step = 31;
/// In the table of signs, a passage's row is its item's key plus this many times its number.
constexpr std::int64_t passage_span = std::int64_t{1} << 40;
constexpr std::int64_t max_items_per_step = 256;
/// An embedder that gives all texts much the same vector, or has few dimensions, is taken to be in this
/// range.
constexpr double min_spread = 0.06;
constexpr double max_spread = 0.15;

void load_sqlite_vec(brain::Database& database) {
  const fs::path library = program_folder().parent_path() / "lib/engine/vec0.so";
  // This allows the C call alone, and not SQL's load_extension().
  sqlite3_db_config(database.handle(), SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 1, nullptr);
  char* message = nullptr;
  const int status = sqlite3_load_extension(database.handle(), library.c_str(), "sqlite3_vec_init", &message);
  const std::unique_ptr<char, decltype(&sqlite3_free)> owner(message, &sqlite3_free);
  if (status != SQLITE_OK) {
    throw brain::StorageError(fmt::format("cannot load {}: {}", library.string(), owner ? message : ""));
  }
}

std::string signs_table(brain::Database& database, std::int64_t index) {
  database.set_up_once(load_sqlite_vec);
  return fmt::format("memory_signs_{}", index);
}

/// sqlite-vec's time for the nearest k grows with k, unless a limit on the distance leaves it few to choose
/// from. So a sample tells how far to look. Nothing if the section is small enough to compare it all.
std::optional<brain::Rows> shortlist(brain::Database& database, std::int64_t index, Section section,
                                     const Vector& direction) {
  constexpr std::int64_t sampled = shortlist_size / sample_step;
  const std::string signs = signs_of(direction);
  const std::string nearest =
      fmt::format("SELECT rowid, distance FROM {} WHERE signs MATCH vec_bit(?) AND store = ? AND k = ?",
                  signs_table(database, index));
  std::int64_t found = 0;
  double reach = 0;
  for (brain::Rows rows = database.query(nearest + " AND sampled = 1",
                                         {brain::Blob{signs}, std::to_underlying(section), sampled});
       rows.next(); ++found) {
    reach = std::max(reach, rows.number(1));
  }
  if (found < sampled) {
    return std::nullopt;
  }
  return database.query(nearest + " AND distance <= ?",
                        {brain::Blob{signs}, std::to_underlying(section), shortlist_size * 2, reach});
}

void visit_passages(brain::Database& database, std::string_view condition, brain::SqlValues values,
                    const PassageVisitor& visit) {
  brain::Rows rows = database.query(
      fmt::format("SELECT key, item, starts_at, ends_at, vector FROM memory_vectors WHERE {}", condition),
      values);
  while (rows.next()) {
    if (Vector vector = vector_from(rows.view(4)); !vector.empty()) {
      const Passage place{static_cast<std::size_t>(rows.integer(2)),
                          static_cast<std::size_t>(rows.integer(3))};
      visit({rows.integer(0), rows.integer(1), place, std::move(vector)});
    }
  }
}

void set_filled_to(brain::Database& database, const VectorIndex& index, ItemKey key) {
  database.execute("UPDATE memory_vector_indexes SET filled_to = ? WHERE key = ?", {key, index.key});
}

/// Adds an item's passages that have no vector yet, until `passages` has `count`.
void add_missing_passages(std::vector<PassageToEmbed>& passages, brain::Database& database,
                          std::int64_t index, ItemKey key, std::size_t count) {
  brain::Rows last = database.query(
      "SELECT passage + 1, ends_at FROM memory_vectors WHERE item = ? AND vector_index = ? AND ends_at > 0 "
      "ORDER BY passage DESC LIMIT 1",
      {key, index});
  const bool is_begun = last.next();
  std::int64_t number = is_begun ? last.integer(0) : 0;
  auto begin = static_cast<std::size_t>(is_begun ? last.integer(1) : 0);
  brain::Rows item = database.query(R"(
      SELECT kind, scope, coalesce(nullif(coalesce(speaker, subject), '') || ': ', ''), text FROM memory_items
      LEFT JOIN memory_episodes AS episode ON episode.item = key
      LEFT JOIN memory_facts AS fact ON fact.item = key
      WHERE key = ?)",
                                    {key});
  item.next();
  const auto store = store_of(static_cast<ItemKind>(item.integer(0)));
  const std::string_view text = item.view(3);
  while (store && begin < text.size() && passages.size() < count) {
    const std::string_view passage = first_passage_of(text.substr(begin));
    const std::size_t end = begin + passage.size();
    passages.push_back({.key = key,
                        .section = section_of(*store, item.view(1)),
                        .number = number++,
                        .place = {begin, end},
                        .text = item.text(2).append(passage),
                        .is_last = end == text.size()});
    begin = end;
  }
}

void add_vector(brain::Database& database, std::int64_t index, const PassageToEmbed& passage,
                const StoredEmbedding& embedding) {
  const std::string signs = signs_table(database, index);
  const std::int64_t signs_row = passage.key + passage.number * passage_span;
  const auto section = std::to_underlying(passage.section);
  // Release 0.1.0 gave a long item one vector, which its first passage replaces.
  if (database.execute("DELETE FROM memory_vectors WHERE item = ? AND vector_index = ? AND passage = ?",
                       {passage.key, index, passage.number}) > 0) {
    database.execute(fmt::format("DELETE FROM {} WHERE rowid = ?", signs), {signs_row});
  }
  const bool is_usable = has_direction(embedding.vector);
  const std::int64_t key =
      database.insert("INSERT INTO memory_vectors VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                      {passage.key, index, section, passage.number, passage.place.begin, passage.place.end,
                       is_usable ? bytes_of(embedding.vector) : brain::Blob()});
  if (is_usable) {
    database.execute(
        fmt::format("INSERT INTO {} (rowid, store, sampled, signs) VALUES (?, ?, ?, vec_bit(?))", signs),
        {signs_row, section, signs_row % sample_step == 0, brain::Blob{signs_of(embedding.vector)}});
  }
  if (!embedding.word_signs.empty()) {
    database.execute("INSERT INTO memory_word_vectors VALUES (?, ?)",
                     {key, brain::Blob{embedding.word_signs}});
  }
}

}  // namespace

Section section_of(Store store, std::string_view scope) {
  // Seven bytes of a digest stand for the scope. A search checks the scope of each hit as well.
  std::int64_t scope_number = 0;
  for (const unsigned char byte : scope.empty() ? "" : sha256(scope).substr(0, 7)) {
    scope_number = scope_number * 256 + byte;
  }
  return Section{scope_number * static_cast<std::int64_t>(store_count) + std::to_underlying(store)};
}

std::vector<VectorIndex> vector_indexes(brain::Database& database) {
  std::vector<VectorIndex> indexes;
  for (brain::Rows rows = database.query(
           "SELECT key, model, probe, filled_to, spread FROM memory_vector_indexes ORDER BY key DESC");
       rows.next();) {
    indexes.push_back(
        {rows.integer(0), rows.text(1), vector_from(rows.view(2)), rows.integer(3), rows.number(4)});
  }
  return indexes;
}

VectorIndex create_vector_index(brain::Database& database, std::string model, Vector probe) {
  database.set_up_once(load_sqlite_vec);
  brain::Transaction transaction(database);
  const std::int64_t key = database.insert("INSERT INTO memory_vector_indexes VALUES (NULL, ?, ?, 0, 0)",
                                           {model, bytes_of(probe)});
  database.execute_script(fmt::format(
      "CREATE VIRTUAL TABLE {} USING vec0 (store integer partition key, sampled integer partition key, "
      "signs bit[{}], chunk_size = 256)",
      signs_table(database, key), signs_of(probe).size() * 8));
  transaction.commit();
  return {key, std::move(model), std::move(probe)};
}

bool shrink_vector_index(brain::Database& database, std::int64_t index) {
  const std::string signs = signs_table(database, index);
  brain::Transaction transaction(database);
  // No model has this name, so an index that a crash left half deleted is never used.
  database.execute("UPDATE memory_vector_indexes SET model = '' WHERE key = ?", {index});
  database.execute_script("DROP TABLE IF EXISTS " + signs);
  const bool had_more = database.execute(
                            "DELETE FROM memory_vectors WHERE rowid IN "
                            "(SELECT rowid FROM memory_vectors WHERE vector_index = ? LIMIT 100)",
                            {index}) > 0;
  if (!had_more) {
    database.execute("DELETE FROM memory_vector_indexes WHERE key = ?", {index});
  }
  transaction.commit();
  return had_more;
}

void add_references(brain::Database& database, VectorIndex& index,
                    std::span<const StoredEmbedding> references) {
  brain::Transaction transaction(database);
  std::vector<Vector> vectors;
  for (const StoredEmbedding& reference : references) {
    vectors.push_back(reference.vector);
    database.execute("INSERT INTO memory_reference_vectors VALUES (?, ?, ?)",
                     {index.key, bytes_of(reference.vector), brain::Blob{reference.word_signs}});
  }
  const double spread = std::clamp(spread_of(vectors), min_spread, max_spread);
  database.execute("UPDATE memory_vector_indexes SET spread = ? WHERE key = ?", {spread, index.key});
  transaction.commit();
  index.spread = spread;
}

std::vector<PassageToEmbed> passages_to_embed(brain::Database& database, VectorIndex& index,
                                              std::size_t count) {
  std::vector<PassageToEmbed> passages;
  ItemKey complete_to = index.filled_to;
  for (const ItemKey key :
       database.query_integers("SELECT key FROM memory_items WHERE key > ? ORDER BY key LIMIT ?",
                               {index.filled_to, max_items_per_step})) {
    if (passages.size() < count) {
      add_missing_passages(passages, database, index.key, key, count);
    }
    complete_to = passages.empty() ? key : complete_to;
  }
  if (complete_to > index.filled_to) {
    set_filled_to(database, index, complete_to);
    index.filled_to = complete_to;
  }
  return passages;
}

std::int64_t count_items_after(brain::Database& database, ItemKey key, std::int64_t limit) {
  return database
      .query_integer("SELECT count(*) FROM (SELECT 1 FROM memory_items WHERE key > ? AND kind != ? LIMIT ?)",
                     {key, std::to_underlying(ItemKind::soul_change), limit})
      .value();
}

void add_vectors(brain::Database& database, VectorIndex& index, std::span<const PassageToEmbed> passages,
                 std::span<const StoredEmbedding> embeddings) {
  brain::Transaction transaction(database);
  for (std::size_t position = 0; position < passages.size(); ++position) {
    if (database.query_integer("SELECT 1 FROM memory_items WHERE key = ?", {passages[position].key})) {
      add_vector(database, index.key, passages[position], embeddings[position]);
    }
  }
  const ItemKey complete_to = passages.back().key - (passages.back().is_last ? 0 : 1);
  set_filled_to(database, index, complete_to);
  transaction.commit();
  index.filled_to = complete_to;
}

void refill_from(brain::Database& database, ItemKey key) {
  database.execute("UPDATE memory_vector_indexes SET filled_to = min(filled_to, ? - 1)", {key});
}

void remove_signs(brain::Database& database, ItemKey key) {
  std::map<std::int64_t, std::int64_t> passages_by_index;
  for (const std::int64_t index :
       database.query_integers("SELECT vector_index FROM memory_vectors JOIN memory_vector_indexes AS known "
                               "ON known.key = vector_index "
                               "WHERE item = ? AND model != ''",
                               {key})) {
    const std::int64_t number = passages_by_index[index]++;
    database.execute(fmt::format("DELETE FROM {} WHERE rowid = ?", signs_table(database, index)),
                     {key + number * passage_span});
  }
}

void visit_nearest(brain::Database& database, std::int64_t index, Section section, const Vector& direction,
                   const PassageVisitor& visit) {
  // The index may have been dropped since the query was embedded.
  if (!database.query_integer("SELECT 1 FROM memory_vector_indexes WHERE key = ? AND model != ''", {index})) {
    return;
  }
  auto rows = shortlist(database, index, section, direction);
  if (!rows) {
    visit_passages(database, "vector_index = ? AND section = ?", {index, std::to_underlying(section)}, visit);
  }
  while (rows && rows->next()) {
    visit_passages(database, "item = ? AND vector_index = ? AND passage = ?",
                   {rows->integer(0) % passage_span, index, rows->integer(0) / passage_span}, visit);
  }
}

void visit_first_passages(brain::Database& database, std::int64_t index, ItemKey item, std::size_t count,
                          const PassageVisitor& visit) {
  visit_passages(database, "item = ? AND vector_index = ? AND passage < ?", {item, index, count}, visit);
}

std::string word_signs_of(brain::Database& database, std::int64_t passage_key) {
  brain::Rows row =
      database.query("SELECT signs FROM memory_word_vectors WHERE passage_key = ?", {passage_key});
  return row.next() ? row.text(0) : "";
}

std::vector<StoredEmbedding> read_references(brain::Database& database, std::int64_t index) {
  std::vector<StoredEmbedding> references;
  for (brain::Rows rows = database.query(
           "SELECT vector, word_signs FROM memory_reference_vectors WHERE vector_index = ?", {index});
       rows.next();) {
    references.push_back({vector_from(rows.view(0)), rows.text(1)});
  }
  return references;
}

std::vector<StoredEmbedding> read_sample(brain::Database& database, std::int64_t index,
                                         std::span<const Section> sections, std::size_t count) {
  std::map<std::int64_t, std::int64_t> keys_by_draw;
  for (const Section section : sections) {
    brain::Rows rows = database.query(
        "SELECT item * 2654435761 % 4294967296, key FROM memory_vectors "
        "WHERE vector_index = ? AND section = ? AND passage = 0 ORDER BY 1 LIMIT ?",
        {index, std::to_underlying(section), count});
    while (rows.next()) {
      keys_by_draw.emplace(rows.integer(0), rows.integer(1));
    }
  }
  std::vector<StoredEmbedding> sample;
  for (auto next = keys_by_draw.begin(); next != keys_by_draw.end() && sample.size() < count; ++next) {
    visit_passages(database, "key = ?", {next->second}, [&](const PassageVector& passage) {
      sample.push_back({passage.vector, word_signs_of(database, passage.key)});
    });
  }
  return sample;
}

}  // namespace engine::memory

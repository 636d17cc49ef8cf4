#include "memory/vectors/vector_index.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>
#include <sqlite3.h>

#include "brain/transaction.hpp"
#include "memory/ledger.hpp"

namespace engine::memory {
namespace {

/// About this many are compared exactly.
constexpr std::int64_t shortlist_size = 500;
/// One item in this many is in the sample. A prime, so that regular patterns in the items do not show in it.
constexpr std::int64_t sample_step = 31;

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

bool has_index(brain::Database& database, std::int64_t index) {
  return database.query_integer("SELECT 1 FROM memory_vector_indexes WHERE key = ? AND model != ''", {index})
      .has_value();
}

/// sqlite-vec's time for the nearest k grows with k, unless a limit on the distance leaves it few to choose
/// from. So a sample tells how far to look. Nothing if the store is small enough to compare it all.
std::optional<brain::Rows> shortlist(brain::Database& database, const QueryVector& query, Store store) {
  constexpr std::int64_t sampled = shortlist_size / sample_step;
  const std::string signs = signs_of(query.vector);
  const std::string nearest =
      fmt::format("SELECT rowid, distance FROM {} WHERE signs MATCH vec_bit(?) AND store = ? AND k = ?",
                  signs_table(database, query.index));
  std::int64_t found = 0;
  double reach = 0;
  for (brain::Rows rows = database.query(nearest + " AND sampled = 1",
                                         {brain::Blob{signs}, std::to_underlying(store), sampled});
       rows.next(); ++found) {
    reach = std::max(reach, rows.number(1));
  }
  if (found < sampled) {
    return std::nullopt;
  }
  return database.query(nearest + " AND distance <= ?",
                        {brain::Blob{signs}, std::to_underlying(store), shortlist_size * 2, reach});
}

}  // namespace

brain::Blob bytes_of(const Vector& vector) {
  return {{reinterpret_cast<const char*>(vector.data()), vector.size() * sizeof(float)}};
}

Vector vector_from(std::string_view bytes) {
  Vector vector(bytes.size() / sizeof(float));
  std::memcpy(vector.data(), bytes.data(), bytes.size());
  return vector;
}

std::string signs_of(const Vector& vector) {
  std::string signs((vector.size() + 63) / 64 * 8, '\0');
  for (std::size_t index = 0; index < vector.size(); ++index) {
    signs[index / 8] = static_cast<char>(signs[index / 8] | (vector[index] > 0 ? 1 << (index % 8) : 0));
  }
  return signs;
}

std::vector<VectorIndex> vector_indexes(brain::Database& database) {
  std::vector<VectorIndex> indexes;
  for (brain::Rows rows =
           database.query("SELECT key, model, probe, filled_to FROM memory_vector_indexes ORDER BY key DESC");
       rows.next();) {
    indexes.push_back({rows.integer(0), rows.text(1), vector_from(rows.view(2)), rows.integer(3)});
  }
  return indexes;
}

VectorIndex create_vector_index(brain::Database& database, std::string model, Vector probe) {
  database.set_up_once(load_sqlite_vec);
  brain::Transaction transaction(database);
  const std::int64_t key =
      database.insert("INSERT INTO memory_vector_indexes VALUES (NULL, ?, ?, 0)", {model, bytes_of(probe)});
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

std::vector<ItemToEmbed> items_to_embed(brain::Database& database, const VectorIndex& index,
                                        std::size_t count) {
  brain::Rows rows =
      database.query(R"(
      SELECT key, kind, coalesce(nullif(coalesce(speaker, subject), '') || ': ', '') || text FROM memory_items
      LEFT JOIN memory_episodes AS episode ON episode.item = key
      LEFT JOIN memory_facts AS fact ON fact.item = key
      WHERE key > ? AND kind != ? AND NOT EXISTS (
        SELECT 1 FROM memory_vectors AS stored WHERE stored.item = key AND vector_index = ?)
      ORDER BY key LIMIT ?)",
                     {index.filled_to, std::to_underlying(ItemKind::soul_change), index.key, count});
  std::vector<ItemToEmbed> items;
  while (rows.next()) {
    items.push_back(
        {rows.integer(0), store_of(static_cast<ItemKind>(rows.integer(1))).value(), rows.text(2)});
  }
  return items;
}

std::int64_t count_items_after(brain::Database& database, ItemKey key, std::int64_t limit) {
  return database
      .query_integer("SELECT count(*) FROM (SELECT 1 FROM memory_items WHERE key > ? AND kind != ? LIMIT ?)",
                     {key, std::to_underlying(ItemKind::soul_change), limit})
      .value();
}

void add_vectors(brain::Database& database, VectorIndex& index, std::span<const ItemToEmbed> items,
                 std::span<const Vector> vectors) {
  const std::string add_signs =
      fmt::format("INSERT INTO {} (rowid, store, sampled, signs) VALUES (?, ?, ?, vec_bit(?))",
                  signs_table(database, index.key));
  brain::Transaction transaction(database);
  for (std::size_t position = 0; position < items.size(); ++position) {
    const ItemKey key = items[position].key;
    const auto store = std::to_underlying(items[position].store);
    const Vector& vector = vectors[position];
    if (has_direction(vector) &&
        database.execute("INSERT INTO memory_vectors SELECT key, ?, ?, ? FROM memory_items WHERE key = ?",
                         {index.key, store, bytes_of(vector), key}) > 0) {
      database.execute(add_signs, {key, store, key % sample_step == 0, brain::Blob{signs_of(vector)}});
    }
  }
  database.execute("UPDATE memory_vector_indexes SET filled_to = ? WHERE key = ?",
                   {items.back().key, index.key});
  transaction.commit();
  index.filled_to = items.back().key;
}

void mark_full(brain::Database& database, VectorIndex& index) {
  const ItemKey newest = database.query_integer("SELECT max(key) FROM memory_items").value_or(0);
  if (newest > index.filled_to) {
    database.execute("UPDATE memory_vector_indexes SET filled_to = ? WHERE key = ?", {newest, index.key});
    index.filled_to = newest;
  }
}

void refill_from(brain::Database& database, ItemKey key) {
  database.execute("UPDATE memory_vector_indexes SET filled_to = min(filled_to, ? - 1)", {key});
}

void remove_signs(brain::Database& database, ItemKey key) {
  for (const std::int64_t index : keys_of(
           database.query("SELECT key FROM memory_vectors JOIN memory_vector_indexes ON key = vector_index "
                          "WHERE item = ? AND model != ''",
                          {key}))) {
    database.execute(fmt::format("DELETE FROM {} WHERE rowid = ?", signs_table(database, index)), {key});
  }
}

std::vector<Scored> find_closest(brain::Database& database, const QueryVector& query, Store store,
                                 std::size_t count) {
  if (!has_index(database, query.index)) {
    return {};
  }
  std::vector<Scored> closest;
  const auto compare = [&](std::string_view condition, std::int64_t value) {
    brain::Rows rows = database.query(fmt::format("SELECT item, 1 - vec_distance_cosine(vector, ?) FROM "
                                                  "memory_vectors WHERE vector_index = ? AND {}",
                                                  condition),
                                      {bytes_of(query.vector), query.index, value});
    while (rows.next()) {
      closest.push_back({rows.integer(0), rows.number(1)});
    }
  };
  if (auto rows = shortlist(database, query, store)) {
    while (rows->next()) {
      compare("item = ?", rows->integer(0));
    }
  } else {
    compare("store = ?", std::to_underlying(store));
  }
  std::ranges::sort(closest, std::greater(),
                    [](const Scored& item) { return std::pair(item.score, item.key); });
  closest.resize(std::min(closest.size(), count));
  return closest;
}

}  // namespace engine::memory

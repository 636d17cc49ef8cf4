#include "file_search/index.hpp"

#include <sys/stat.h>

#include "base/disk_space.hpp"
#include "brain/page_residue.hpp"
#include "brain/transaction.hpp"

namespace engine::file_search {
namespace {

/// Raise it when the tables, the passages or their terms change. An index of another version is rebuilt.
constexpr std::int64_t format_version = 2;
/// The text, its terms, their index, and all three again in the log.
constexpr std::uint64_t disk_bytes_per_byte = 8;
/// A row of keywords is numbered by its passage's key and then its length, so a match needs no look-up.
constexpr std::int64_t length_span = 1 << 11;
constexpr std::string_view keyword_table = "keywords";

constexpr const char* schema = R"(
CREATE TABLE state (last_id INTEGER, is_purge_due INTEGER, vector_model TEXT);
INSERT INTO state VALUES (0, 0, '');
CREATE TABLE files (path BLOB PRIMARY KEY, id INTEGER, stamp INTEGER, passages INTEGER, words INTEGER,
                    is_embedded INTEGER, problem TEXT) WITHOUT ROWID;
CREATE TABLE passages (key INTEGER PRIMARY KEY, place TEXT, text TEXT);
CREATE VIRTUAL TABLE keywords USING fts5 (terms, tokenize = 'porter ascii', columnsize = 0);
CREATE TABLE signs (key INTEGER PRIMARY KEY, digest BLOB, signs BLOB);
CREATE TABLE vectors (digest BLOB PRIMARY KEY, vector BLOB);
)";

}  // namespace

bool Index::exists() const {
  std::error_code absent;
  return fs::exists(folder_, absent);
}

bool Index::has_room_for(std::int64_t bytes) const {
  return disk_space(folder_.parent_path().c_str()).available_for_checkpoints() >
         static_cast<std::uint64_t>(bytes) * disk_bytes_per_byte;
}

brain::Database& Index::database() {
  if (!database_ || !exists()) {
    open();
  }
  return *database_;
}

void Index::open() {
  database_.reset();
  mkdir(folder_.c_str(), 0700);
  auto database =
      std::make_unique<brain::Database>(folder_ / "index.sqlite", brain::Database::Access::read_write);
  database->execute_script(
      "PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 8388608;"
      "PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY");
  if (const auto version = database->query_integer("PRAGMA user_version"); version == 0) {
    brain::Transaction transaction(*database);
    database->execute_script(schema + ("PRAGMA user_version = " + std::to_string(format_version)));
    transaction.commit();
  } else if (version != format_version) {
    throw brain::StorageError("the index is of another release");
  }
  database_ = std::move(database);
}

void Index::erase() {
  database_.reset();
  is_merging_ = false;
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

void Index::for_each_file(std::string_view top,
                          const std::function<void(std::string_view, IndexEntry)>& visit) {
  top.remove_suffix(top.ends_with('/') ? 1 : 0);
  // The digit is the byte after the slash.
  const std::string end = std::string(top) + '0';
  brain::Rows rows = database().query(
      "SELECT path, id, stamp, passages, words, is_embedded, problem FROM files WHERE path >= ? AND path < ?",
      {brain::Blob{top}, brain::Blob{end}});
  while (rows.next()) {
    if (const std::string_view path = rows.view(0); path == top || path[top.size()] == '/') {
      visit(path, {.id = rows.integer(1),
                   .stamp = rows.integer(2),
                   .passages = rows.integer(3),
                   .words = rows.integer(4),
                   .is_embedded = rows.integer(5) != 0,
                   .problem = rows.text(6)});
    }
  }
}

IndexEntry Index::store(std::string_view path, std::int64_t stamp, FileText text) {
  if (std::ssize(text.passages) > keys_per_file) {
    text.passages.resize(keys_per_file);
    text.problem = "only its start is searched";
  }
  drop_passages_of(path);
  database_->execute("UPDATE state SET last_id = last_id + 1");
  IndexEntry entry{.id = database_->query_integer("SELECT last_id FROM state").value(),
                   .stamp = stamp,
                   .is_embedded = text.passages.empty(),
                   .problem = std::move(text.problem)};
  // A file's name says what all of it is about.
  const std::string title = " " + fs::path(path).stem().native();
  for (const Passage& passage : text.passages) {
    const memory::ItemKey key = entry.first_key() + entry.passages++;
    const auto terms = memory::indexed_terms(with_name_parts(passage.text + title), "", std::nullopt);
    const auto length = std::min(static_cast<std::int64_t>(terms.length), length_span - 1);
    entry.words += length;
    database_->execute("INSERT INTO passages VALUES (?, ?, ?)", {key, passage.place, passage.text});
    database_->execute("INSERT INTO keywords (rowid, terms) VALUES (?, ?)",
                       {key * length_span + length, terms.text});
  }
  database_->execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)",
                     {brain::Blob{path}, entry.id, entry.stamp, entry.passages, entry.words,
                      entry.is_embedded, entry.problem});
  return entry;
}

void Index::remove(std::span<const std::string> paths) {
  if (paths.empty()) {
    return;
  }
  brain::Transaction transaction(database());
  for (const std::string& path : paths) {
    drop_passages_of(path);
    database_->execute("DELETE FROM files WHERE path = ?", {brain::Blob{path}});
  }
  database_->execute("UPDATE state SET is_purge_due = 1");
  transaction.commit();
  // A merge that is under way has passed by what was just removed.
  is_merging_ = false;
}

void Index::drop_passages_of(std::string_view path) {
  const auto id = database_->query_integer("SELECT id FROM files WHERE path = ?", {brain::Blob{path}});
  if (!id) {
    return;
  }
  const IndexEntry entry{.id = *id};
  database_->execute("DELETE FROM passages WHERE key BETWEEN ? AND ?", {entry.first_key(), entry.last_key()});
  database_->execute("DELETE FROM signs WHERE key BETWEEN ? AND ?", {entry.first_key(), entry.last_key()});
  database_->execute("DELETE FROM keywords WHERE rowid >= ? AND rowid < ?",
                     {entry.first_key() * length_span, (entry.last_key() + 1) * length_span});
}

std::vector<memory::Posting> Index::postings(std::string_view expression) {
  std::vector<memory::Posting> found;
  memory::for_each_match(database(), keyword_table, expression, [&](std::int64_t row, int occurrences) {
    found.push_back({row / length_span, occurrences, static_cast<int>(row % length_span)});
  });
  return found;
}

Passage Index::passage(memory::ItemKey key) {
  brain::Rows row = database().query("SELECT place, text FROM passages WHERE key = ?", {key});
  if (!row.next()) {
    throw brain::StorageError("a passage is missing from the index");
  }
  return {row.text(0), row.text(1)};
}

bool Index::continue_purge() {
  if (!exists() || database().query_integer("SELECT is_purge_due FROM state") == 0) {
    return false;
  }
  if (!database_->query_integer("SELECT 1 FROM files")) {
    erase();
    return false;
  }
  if (!std::exchange(is_merging_, true)) {
    memory::begin_keyword_purge(*database_, keyword_table);
  } else if (!memory::continue_keyword_purge(*database_, keyword_table)) {
    finish_purge();
  }
  return true;
}

void Index::finish_purge() {
  is_merging_ = false;
  database_->execute("DELETE FROM vectors WHERE digest NOT IN (SELECT digest FROM signs)");
  database_->execute("PRAGMA wal_checkpoint(TRUNCATE)");
  brain::wipe_residue(*database_, brain::pages_with_residue(*database_));
  database_->execute("UPDATE state SET is_purge_due = 0");
}

}  // namespace engine::file_search

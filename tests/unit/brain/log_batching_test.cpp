#include "brain/log_batching.hpp"

#include <random>

#include <gmock/gmock.h>

#include "brain/transaction.hpp"
#include "support/scratch_folder.hpp"

namespace engine::brain {
namespace {

using Notes = std::map<std::int64_t, std::string>;

Notes notes_in(Database& database) {
  Notes notes;
  for (Rows rows = database.query("SELECT key, text FROM notes"); rows.next();) {
    notes[rows.integer(0)] = rows.text(1);
  }
  return notes;
}

// The cache is so small that a transaction writes pages to the log, reads them back and overwrites them.
TEST(LogBatching, WritersThatTakeTurnsKeepJustWhatTheyCommitted) {
  const ScratchFolder folder;
  const fs::path file = folder.path() / "notes";
  const LogBatching batching;
  Database one(file, Database::Access::read_write);
  one.execute_script("PRAGMA journal_mode = WAL; CREATE TABLE notes (key INTEGER PRIMARY KEY, text TEXT)");
  Database other(file, Database::Access::read_write);
  for (Database* database : {&one, &other}) {
    database->execute_script("PRAGMA cache_size = 10; PRAGMA synchronous = OFF");
  }

  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must be repeatable.
  Notes committed;
  for (int round = 0; round < 200; ++round) {
    Database& writer = random() % 2 == 0 ? one : other;
    Notes written = committed;
    Transaction transaction(writer);
    for (auto writes = random() % 5; writes > 0; --writes) {
      const auto key = static_cast<std::int64_t>(random() % 6);
      written[key].assign(random() % 200'000, static_cast<char>('a' + (random() % 26)));
      writer.execute("REPLACE INTO notes VALUES (?, ?)", {key, written[key]});
    }
    if (random() % 2 == 0) {
      ASSERT_TRUE(notes_in(writer) == written) << round;
    }
    if (random() % 3 > 0) {
      transaction.commit();
      committed = written;
    }
    ASSERT_TRUE(notes_in(&writer == &one ? other : one) == committed) << round;
  }

  // A copy of the two files is what a crash leaves, and opening it checks the log's checksums.
  fs::copy(file, folder.path() / "copy");
  fs::copy(file.native() + "-wal", folder.path() / "copy-wal");
  Database copy(folder.path() / "copy", Database::Access::read_write);
  EXPECT_TRUE(notes_in(copy) == committed);
}

}  // namespace
}  // namespace engine::brain

#include "brain/brain.hpp"

#include <set>

#include <gmock/gmock.h>

#include "base/event_loop.hpp"
#include "brain/blank_brain.hpp"
#include "brain/transaction.hpp"
#include "support/recording_sink.hpp"
#include "support/scratch_folder.hpp"

namespace engine::brain {
namespace {

using testing::HasSubstr;

constexpr Migration first{1, "CREATE TABLE notes (text TEXT); INSERT INTO notes VALUES ('kept')"};
constexpr Migration second{2, "ALTER TABLE notes ADD COLUMN rank INTEGER"};

class BrainTest : public testing::Test {
 protected:
  auto open(const std::vector<Migration>& migrations) { return Brain::open(file, workers, sink, migrations); }

  ScratchFolder folder;
  fs::path file = folder.path() / "brain.sqlite";
  EventLoop loop;
  WorkerPool workers;
  RecordingSink sink;
};

TEST_F(BrainTest, OneEngineAtATime) {
  const auto held = open({first});
  EXPECT_THAT(open({first}).error().message, HasSubstr("another Engine"));
}

TEST_F(BrainTest, MigratingKeepsTheDataAndACopy) {
  ASSERT_TRUE(open({first}));
  const auto brain = open({first, second}).value();
  EXPECT_EQ(brain->database().query_integer("SELECT count(*) FROM notes WHERE rank IS NULL"), 1);
  Database copy(file.string() + ".v1.bak", Database::Access::read_only);
  EXPECT_EQ(copy.query_integer("PRAGMA user_version"), 1);
}

TEST_F(BrainTest, AFailedMigrationChangesNothing) {
  ASSERT_TRUE(open({first}));
  EXPECT_FALSE(open({first, second, {3, "not sql"}}));
  EXPECT_TRUE(open({first, second}));
}

TEST_F(BrainTest, ANewerBrainIsRefusedUntouched) {
  ASSERT_TRUE(open({first, second}));
  const auto before = read_whole_file(file).value();
  EXPECT_THAT(open({first}).error().message, HasSubstr("newer release"));
  EXPECT_EQ(read_whole_file(file).value(), before);
}

/// Every definition and every row.
std::set<std::string> contents_of(Database& database) {
  std::set<std::string> contents{std::to_string(database.query_integer("PRAGMA user_version").value())};
  for (Rows objects = database.query("SELECT type, name, sql FROM sqlite_schema"); objects.next();) {
    const std::string name = objects.text(1);
    contents.insert(name + objects.text(2));
    if (objects.view(0) != "table") {
      continue;
    }
    const auto columns = database.query_integer("SELECT count(*) FROM pragma_table_info(?)", {name}).value();
    for (Rows rows = database.query("SELECT * FROM " + name); rows.next();) {
      std::string row = name;
      for (int column = 0; column < columns; ++column) {
        row += "|" + rows.text(column);
      }
      contents.insert(row);
    }
  }
  return contents;
}

TEST_F(BrainTest, TheBlankBrainIsWhatTheMigrationsMake) {
  ASSERT_TRUE(copy_blank_brain(file, stock_migrations().back().version));
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  Database migrated(":memory:", Database::Access::read_write);
  apply_migrations(migrated, 0, stock_migrations());
  EXPECT_EQ(contents_of(open(stock_migrations()).value()->database()), contents_of(migrated));
}

TEST_F(BrainTest, TheLogOfADeletedBrainDoesNotReachANewOne) {
  const fs::path log = file.native() + "-wal";
  std::string old_log;
  {
    const auto brain = open(stock_migrations()).value();
    brain->database().execute_script(std::string(first.sql));
    old_log = read_whole_file(log).value();
  }
  fs::remove(file);
  ASSERT_TRUE(write_private_file(log, old_log));
  const auto brain = open(stock_migrations()).value();
  EXPECT_EQ(brain->database().query_integer("SELECT count(*) FROM sqlite_schema WHERE name = 'notes'"), 0);
}

TEST_F(BrainTest, ASnapshotLacksWhatIsWrittenBeforeItsJobReads) {
  const auto brain = open({first}).value();
  const auto notes = loop.run(brain->read_snapshot([&](Database& reader) {
    Database(file, Database::Access::read_write).execute("DELETE FROM notes");
    return reader.query_integer("SELECT count(*) FROM notes");
  }));
  EXPECT_EQ(notes, 1);
  EXPECT_EQ(brain->database().query_integer("SELECT count(*) FROM notes"), 0);
}

TEST_F(BrainTest, ReadersSeeOnlyWhatWasCommitted) {
  const auto brain = open({first}).value();
  Database& database = brain->database();
  const std::string text("a\0'b", 4);
  Transaction outer(database, Durability::synced);
  database.execute("UPDATE notes SET text = ?", {text});
  {
    const Transaction abandoned(database);
    database.execute("DELETE FROM notes");
  }
  const auto read_note = [](Database& reader) {
    Rows rows = reader.query("SELECT text FROM notes");
    return rows.next() ? rows.text(0) : "";
  };
  EXPECT_EQ(loop.run(brain->read(read_note)), "kept");
  outer.commit();
  EXPECT_EQ(loop.run(brain->read(read_note)), text);
}

TEST_F(BrainTest, AFailedStatementCanRunAgain) {
  const auto brain = open({{1, "CREATE TABLE once (id INTEGER PRIMARY KEY)"}}).value();
  constexpr auto insert = "INSERT INTO once VALUES (?)";
  brain->database().execute(insert, {1});
  EXPECT_THROW(brain->database().execute(insert, {1}), StorageError);
  EXPECT_EQ(brain->database().insert(insert, {2}), 2);
}

}  // namespace
}  // namespace engine::brain

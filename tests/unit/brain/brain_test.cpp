#include "brain/brain.hpp"

#include <gmock/gmock.h>

#include "base/event_loop.hpp"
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

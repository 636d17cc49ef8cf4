#include "brain/checkpointer.hpp"

#include <gtest/gtest.h>

#include "base/event_loop.hpp"
#include "brain/backup.hpp"
#include "support/recording_sink.hpp"
#include "support/scratch_folder.hpp"

namespace engine::brain {
namespace {

using namespace std::chrono_literals;

class CheckpointerTest : public testing::Test {
 public:
  ~CheckpointerTest() override { loop.abandon_work(); }

 protected:
  void write(int bytes) { brain->database().execute("INSERT INTO blobs VALUES (randomblob(?))", {bytes}); }

  Async<> wait_until_file_has(std::uintmax_t bytes) {
    while (fs::file_size(file) < bytes) {
      co_await sleep_for(1ms);
    }
  }

  Async<> keep_writing(int rows, int bytes) {
    for (int row = 0; row < rows; ++row) {
      write(bytes);
      co_await sleep_for(1ms);
    }
  }

  /// Returns the largest size that the log had.
  Async<std::uintmax_t> write_at_pace(int rows, int bytes) {
    std::uintmax_t largest = 0;
    LogPace pace(*brain);
    for (int row = 0; row < rows; ++row) {
      write(bytes);
      largest = std::max(largest, fs::file_size(file.string() + "-wal"));
      co_await pace.keep();
    }
    co_return largest;
  }

  ScratchFolder folder;
  fs::path file = folder.path() / "brain.sqlite";
  EventLoop loop;
  RecordingSink sink;
  DiskReserve reserve{loop.executor(), file};
  std::unique_ptr<Brain> brain =
      Brain::open(file, workers_of(loop.executor()), sink, {{1, "CREATE TABLE blobs (bytes BLOB)"}}).value();
  Checkpointer checkpointer{loop.executor(), *brain, reserve};
};

TEST_F(CheckpointerTest, ALargeCommitIsCopiedAfterItHasReturned) {
  write(6'000'000);
  EXPECT_LT(fs::file_size(file), 1'000'000);
  loop.run(wait_until_file_has(6'000'000));
}

TEST_F(CheckpointerTest, AJobThatKeepsPaceLeavesTheLogSmall) {
  EXPECT_LT(loop.run(write_at_pace(40, 500'000)), 5'000'000);
}

TEST_F(CheckpointerTest, WritesThatNeverPauseAreAllKept) {
  loop.run(keep_writing(300, 100'000));
  loop.run(wait_until_file_has(20'000'000));
  EXPECT_EQ(brain->database().query_integer("SELECT sum(length(bytes)) FROM blobs"), 30'000'000);
  EXPECT_TRUE(check_integrity(brain->database()));
}

}  // namespace
}  // namespace engine::brain

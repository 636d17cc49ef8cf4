#include "journal/turn_log.hpp"

#include <gmock/gmock.h>

#include "base/event_loop.hpp"
#include "journal/erasure.hpp"
#include "journal/stored_json.hpp"
#include "support/manual_clock.hpp"
#include "support/recording_sink.hpp"
#include "support/scratch_folder.hpp"

namespace engine::journal {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

std::vector<std::size_t> kinds_in(const EventBatch& events) {
  std::vector<std::size_t> kinds;
  for (const Envelope& envelope : *events) {
    kinds.push_back(envelope.event.index());
  }
  return kinds;
}

class JournalTest : public testing::Test {
 protected:
  std::unique_ptr<TurnLog> begin() {
    return TurnLog::begin(journal,
                          {.task_id = "task", .agent = "assistant", .content = {TextBlock{"hello"}}});
  }

  ScratchFolder folder;
  EventLoop loop;
  WorkerPool workers;
  RecordingSink sink;
  ManualClock clock;
  security::Secrets secrets;
  security::Redactor redactor{secrets};
  std::unique_ptr<brain::Brain> brain = brain::Brain::open(folder.path() / "brain", workers, sink).value();
  brain::Database& database = brain->database();
  Journal journal{*brain, clock, redactor, "first boot"};
};

TEST_F(JournalTest, IdsRiseWhenTheClockStandsOrGoesBack) {
  const auto first = journal.event_ids.take(3);
  EXPECT_EQ(first, to_microseconds(clock.time));
  clock.time -= 1h;
  EXPECT_EQ(journal.event_ids.take(1), first + 3);
  EXPECT_GT(EventIds(database, clock, "first boot").take(1), first + 3);
}

TEST_F(JournalTest, IdsOfEventsThatAPowerCutLostAreNotUsedAgain) {
  begin();
  clock.time += 5s;
  const auto lost = journal.event_ids.take(1);
  clock.time -= 1s;
  EXPECT_GT(EventIds(database, clock, "second boot").take(1), lost);
}

TEST_F(JournalTest, TimesAreTrueAgainAfterTheClockWasAYearAhead) {
  const Time today = clock.time;
  for (const Time now : {Time(today + 365 * 24h), today}) {
    clock.time = now;
    begin()->commit({.events = {event::TurnCancelled()}, .closes_turn = true});
  }
  const Task task = journal.tasks.find("task").value();
  EXPECT_GT(task.settled_event_id, to_microseconds(today + 365 * 24h));
  EXPECT_EQ(task.updated_at, today);

  journal.events.expire(today);
  EXPECT_EQ(journal.events.read(task.key, 0, task.settled_event_id).size(), 4);
  journal.events.expire(today + 1s);
  EXPECT_EQ(journal.events.last_id(task.key), 0);
  EXPECT_EQ(journal.events.first_cutoff(), std::nullopt);
}

TEST_F(JournalTest, AfterARestartIdsStillTellTheTime) {
  begin();
  clock.time += 1ms;
  EXPECT_EQ(EventIds(database, clock, "first boot").take(1), to_microseconds(clock.time));
}

TEST_F(JournalTest, AFailedCommitChangesNothingAndShowsNothing) {
  const auto log = begin();
  Follower follower(journal, log->turn(), "task", log->feed(), 0, 1h);
  database.execute_script(
      "CREATE TRIGGER fault BEFORE INSERT ON events BEGIN SELECT RAISE(ABORT, 'fault'); END");
  EXPECT_THROW(log->commit({.records = {record::CancelRequested()},
                            .messages = {Message{.role = Role::assistant}},
                            .events = {event::TurnCancelled()}}),
               brain::StorageError);

  EXPECT_FALSE(log->state().cancel_requested || journal.turns.fold(log->turn().key).cancel_requested);
  EXPECT_EQ(log->history().entries.size(), 1);
  EXPECT_THAT(kinds_in(loop.run(follower.next({}))), ElementsAre(Event(event::TurnStarted()).index()));
}

TEST_F(JournalTest, AFollowerWhoIsBehindIsToldThatItsTaskWasDeleted) {
  const auto log = begin();
  Follower follower(journal, log->turn(), "task", log->feed(), 0, 1h);
  log->emit(event::TurnResumed());
  log->commit({.events = {event::TurnCancelled()}, .closes_turn = true});
  delete_task(database, log->task().key);

  EXPECT_THAT(kinds_in(loop.run(follower.next({}))), ElementsAre(Event(event::TurnCancelled()).index()));
  EXPECT_EQ(loop.run(follower.next({})), nullptr);
}

TEST_F(JournalTest, HistoryIsReadFromTheLastSummaryOn) {
  const auto log = begin();
  log->commit({.messages = {Message{.role = Role::assistant}, Message{.id = "kept", .role = Role::user}},
               .view = ContextView{.first_kept = 2, .summary = "so far"}});
  log->commit({.messages = {Message{.role = Role::assistant}}});

  const History history = journal.messages.history(log->task().leaf.value());
  EXPECT_EQ(history.view.summary, "so far");
  EXPECT_EQ(history.end(), 4);
  EXPECT_EQ(history.at(2).message->id, "kept");
}

TEST(StoredJson, EveryRecordReadsBackAsItWasWritten) {
  const MediaBlock image{.media_type = "image/png", .base64 = std::make_shared<std::string>("AAAA")};
  const ToolCall call{"id", "bash", {{"command", "ls"}}, "defect", {{"signature", "s"}}};
  const Question question{QuestionKind::client_tool, "text", "reason", {"option"}, "operation", true};
  const std::vector<Record> records{
      record::Resumed(),
      record::CancelRequested(),
      record::ReplyOpened{"msg"},
      record::ReplyDiscarded(),
      record::Replied{"msg", {call}, "text", ReplyEnd::refusal},
      record::Spent{{1, 2, 3, 4, std::nullopt}},
      record::SubAgentStepped(),
      record::Nudged{Nudge::output_repair},
      record::Dispatched{"id"},
      record::Held{{"id", {"text", ToolError{Reason::timeout, "slow"}, {image}}}},
      record::Delivered{true},
      record::Asked{{"hitl", "task", question, "bash", "id", call.input, /*is_payload=*/true,
                     from_microseconds(1), from_microseconds(2)}},
      record::Answered{"hitl", {Answer::Source::expired, "no", "why", {TextBlock{"note"}, image}}},
      record::SteerQueued{"msg", "text"},
      record::SteersDelivered(),
  };
  for (const Record& record : records) {
    const Record read_back = record_from_stored(parse_stored_json(dump(to_stored(record))).as_object());
    EXPECT_EQ(read_back.index(), record.index());
    EXPECT_EQ(to_stored(read_back), to_stored(record));
  }
}

}  // namespace
}  // namespace engine::journal

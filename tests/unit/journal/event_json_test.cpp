#include "journal/event_json.hpp"

#include <random>

#include <gmock/gmock.h>

#include "brain/migrations.hpp"
#include "journal/censor.hpp"
#include "journal/described_events.hpp"
#include "journal/event_store.hpp"
#include "journal/released_frames.hpp"

namespace engine::journal {
namespace {

/// Text that looks like the structure of either stored format.
const std::vector<std::string> awkward{
    "",    "word ", "\n\nevent: x\nid: 1\ndata: {}", "\n\n+", R"(","text":"}\)", std::string("\0\1", 2),
    "é🎉", "]]"};

std::vector<Event> one_of_each_kind() {
  std::vector<Event> events;
  for_each_alternative<Event>([&]<class Kind>(const Kind* /*kind*/) { events.emplace_back(Kind()); });
  events.emplace_back(
      event::TurnCompleted{"msg", "refusal", {"/a"}, 2, json::object{{"category", "x"}}, json::value()});
  events.emplace_back(event::ToolFinished{"call", "out", "timeout: slow"});
  events.emplace_back(event::ModelUsed{{1, 2, 3, 4, 0.1 + 0.2}, "model"});
  events.emplace_back(event::PlanUpdated{{{1, "title", "done"}}});
  return events;
}

std::vector<Envelope> any_commit(std::mt19937& random) {
  static const std::vector<Event> kinds = one_of_each_kind();
  std::vector<Envelope> commit;
  for (auto count = 1 + random() % 8; count > 0; --count) {
    Envelope envelope{.id = 100 + std::ssize(commit), .turn_id = "turn", .at = from_microseconds(5'000)};
    const event::Delta delta{random() % 8 == 0 ? "other" : "msg", awkward[random() % awkward.size()]};
    if (random() % 3 == 0) {
      envelope.event = kinds[random() % kinds.size()];
      envelope.parent_call_id = delta_in(envelope.event) == nullptr && random() % 2 == 0 ? "call" : "";
    } else if (random() % 4 == 0) {
      envelope.event = event::ThinkingDelta{delta};
    } else {
      envelope.event = event::TextDelta{delta};
    }
    commit.push_back(envelope);
  }
  return commit;
}

/// As release 0.1.0 stored a commit.
std::string released_form(const std::vector<Envelope>& commit) {
  std::string frames;
  for (std::size_t index = 0; index < commit.size(); ++index) {
    frames += index > 0 && continues(commit[index], commit[index - 1])
                  ? "+" + dump(json::value(delta_in(commit[index].event)->text.value)) + "}\n\n"
                  : encode_frames(std::span(commit).subspan(index, 1), "task");
  }
  return frames;
}

TEST(EventJson, ACommitReadsBackFromEitherFormatAndAfterItsMigration) {
  std::vector<brain::Migration> migrations = brain::stock_migrations();
  const auto migration = std::ranges::find(migrations, 15, &brain::Migration::version);
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must be repeatable
  for (int round = 0; round < 300; ++round) {
    const std::vector<Envelope> commit = any_commit(random);
    const std::int64_t last_id = commit.back().id;
    const std::string expected = encode_frames(commit, "task");
    ASSERT_EQ(
        encode_frames(decode_commit(parse_stored_json(encode_commit(commit)).as_object(), last_id), "task"),
        expected);
    ASSERT_EQ(encode_frames(decode_frames(released_form(commit), last_id), "task"), expected);

    brain::Database database(":memory:", brain::Database::Access::read_write);
    database.execute_script("CREATE TABLE events (last_id INTEGER PRIMARY KEY, task, frames TEXT)");
    database.execute("INSERT INTO events VALUES (?, 1, ?)", {last_id, released_form(commit)});
    database.execute_script(std::string(migration->sql));
    ASSERT_EQ(encode_frames(EventStore(database).read(1, 0, last_id), "task"), expected);
  }
}

TEST(EventJson, ADeltaThatGoesOnIsStoredAsItsTextAlone) {
  const Envelope first{.id = 1, .turn_id = "turn", .event = event::TextDelta{{"msg", "one"}}};
  const Envelope second{.id = 2, .turn_id = "turn", .event = event::TextDelta{{"msg", "two"}}};
  EXPECT_THAT(encode_commit(std::vector{first, second}), testing::EndsWith(R"("text":"one"},"two"]})"));
}

TEST(EventJson, ForgettingReachesNestedTextAndNothingElse) {
  Envelope envelope{.event =
                        event::TurnCompleted{.message_id = "msg",
                                             .stop_reason = "refusal",
                                             .stop_details = json::object{{"explanation", "a quotation"}}}};
  censor_event(envelope.event, cut_all);
  EXPECT_EQ(dump(members_of(envelope)),
            R"({"type":"thread_lifecycle","phase":"completed","message_id":"msg","stop_reason":"refusal",)"
            R"("files_changed":[],"stop_details":{"explanation":"[forgotten]"}})");
}

}  // namespace
}  // namespace engine::journal

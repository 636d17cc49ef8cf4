#include <numeric>
#include <random>

#include <fmt/format.h>

#include "brain/backup.hpp"
#include "brain/transaction.hpp"
#include "memory/memory_fixture.hpp"

namespace engine::memory {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

class ForgettingTest : public MemoryTest {
 protected:
  /// One message, and something of every kind learned from it.
  std::string learn_about_zorblax() {
    close();
    const Provenance source{.sources = {{"task", "m1", "Zorblax hired me"}}};
    say("Zorblax hired me", "m1", "task");
    const Provenance both{.sources = {{"task", "m0", ""}, {"task", "m1", ""}}};
    EXPECT_TRUE(
        memory->episodes().add({.content = "Told of Zorblax", .is_summary = true, .provenance = both}));
    EXPECT_TRUE(memory->people().add("Zorblax", {"Zorblaxie"}, source));
    EXPECT_TRUE(memory->people().relate(
        {.person = "Zorblax", .relation = "boss", .other = "user", .provenance = source}));
    EXPECT_TRUE(memory->soul().apply({.text = "Mentions Zorblax", .provenance = source}));
    return employ("Zorblax", "2026-04-01", "m1").fact.id;
  }

  std::size_t count_found(const std::string& text) {
    const auto found = search({.text = text, .episodes = 9, .facts = 9, .people = 9});
    return found.episodes.size() + found.facts.size() + found.people.size();
  }
};

TEST_F(ForgettingTest, AMessageTakesAllThatCameOfIt) {
  say("Unrelated weather", "m0", "other");
  learn_about_zorblax();
  ASSERT_TRUE(
      memory->soul().apply({.is_removal = true, .text = "Mentions Zorblax", .provenance = from("m5")}));
  ASSERT_TRUE(memory->episodes().add({.content = "You work at Zorblax", .provenance = {.origins = {"m1"}}}));

  memory->forgetting().erase({}, {"m1"});
  ASSERT_TRUE(loop.run(memory->scrub()));

  EXPECT_FALSE(files_hold("orblax"));
  EXPECT_THAT(episodes("weather"), SizeIs(1));
}

TEST_F(ForgettingTest, AReplyThatAnOlderReleaseLinkedToAnItemOutlivesIt) {
  const std::string item = say("Best of luck");
  ASSERT_TRUE(memory->episodes().add({.content = "The best bees", .provenance = {.origins = {"m1", item}}}));
  memory->forgetting().erase({item}, {item});
  memory->forgetting().set_aside({"m1"});
  memory->forgetting().bring_back({"m1"});
  EXPECT_THAT(episodes("best"), ElementsAre("The best bees"));
}

TEST_F(ForgettingTest, ARewrittenItemIsFoundOnlyByWhatIsLeft) {
  const std::string id = say("Zorblax hired me. I keep bees.");
  memory->forgetting().rewrite(find_record(brain->database(), id)->key, "I keep bees.");
  ASSERT_TRUE(loop.run(memory->scrub()));
  EXPECT_FALSE(files_hold("orblax"));
  EXPECT_THAT(episodes("bees"), ElementsAre("I keep bees."));
}

TEST_F(ForgettingTest, NothingIsLearnedAgainFromAForgottenMessage) {
  memory->forgetting().erase({}, {"m1"});
  const Provenance source = from("m1");
  EXPECT_EQ(memory->episodes().add({.content = "x", .provenance = source}).error().code, ErrorCode::conflict);
  EXPECT_FALSE(memory->knowledge().store({.subject = "x", .content = "x", .provenance = source}));
  EXPECT_FALSE(memory->people().add("x", {}, source));
  EXPECT_FALSE(memory->soul().apply({.text = "x", .provenance = source}));
  memory->forgetting().bring_back({"m1"});
  EXPECT_TRUE(memory->forgetting().is_withdrawn("m1"));
  EXPECT_TRUE(memory->episodes().add({.content = "x", .provenance = from("m2")}));
}

TEST_F(ForgettingTest, ATaskTakesOnlyWhatWasLearnedFromItAlone) {
  const std::string fact = learn_about_zorblax();
  Fact again = memory->knowledge().find(fact).value();
  again.provenance = from("m9", "other");
  ASSERT_TRUE(memory->knowledge().store(again));
  forget_task("task");
  EXPECT_EQ(count_found("Zorblax"), 1);
  EXPECT_EQ(memory->knowledge().find(fact)->provenance.sources, again.provenance.sources);
}

TEST_F(ForgettingTest, APersonTakesTheirAliasesAndRelationships) {
  const Person ana = memory->people().add("Ana", {"Annie"}, {}).value();
  ASSERT_TRUE(memory->people().relate({.person = "Bo", .relation = "friend", .other = "Ana"}));
  EXPECT_THAT(memory->forgetting().erase({ana.id}).changed, ElementsAre(memory->people().named("Bo")->id));
  EXPECT_EQ(count_found("Ana Annie friend"), 0);
  EXPECT_THAT(memory->people().named("Bo")->relationships, IsEmpty());
}

TEST_F(ForgettingTest, ForgettingACorrectionDoesNotMakeTheOldValueTrue) {
  employ("Acme", "2026-01-01", "m0");
  memory->forgetting().erase({learn_about_zorblax()});
  EXPECT_THAT(facts("work"), IsEmpty());
  employ("Globex", "2026-09-01", "m2");
  EXPECT_THAT(facts("work", at("2026-05-01")), IsEmpty());
}

TEST_F(ForgettingTest, SettingAsideIsAsIfItWasNeverSaidAndCanBeUndone) {
  employ("Acme", "2026-01-01", "m-1");
  learn_about_zorblax();
  const std::size_t before = count_found("Zorblax");
  const auto hidden = memory->forgetting().set_aside({"m1"});
  EXPECT_EQ(count_found("Zorblax"), 0);
  EXPECT_THAT(facts("work"), ElementsAre("Works at Acme"));
  EXPECT_THAT(memory->soul().current().patterns, IsEmpty());

  EXPECT_THAT(memory->forgetting().bring_back({"m1"}), SizeIs(hidden.size()));
  EXPECT_EQ(count_found("Zorblax"), before);
  EXPECT_THAT(facts("work"), ElementsAre("Works at Zorblax"));
  EXPECT_THAT(memory->soul().current().patterns, SizeIs(1));
}

TEST_F(ForgettingTest, WhatIsTaughtAgainWhileItIsSetAsideIsNotDoubled) {
  const auto teach = [&](const Provenance& source) {
    ASSERT_TRUE(
        memory->knowledge().store({.subject = "user", .content = "Keeps bees", .provenance = source}));
    ASSERT_TRUE(memory->people().relate(
        {.person = "Bo", .relation = "friend", .other = "Ana", .provenance = source}));
  };
  teach(from("m1"));
  memory->forgetting().set_aside({"m1"});
  teach(from("m2", "other"));
  EXPECT_THAT(facts("bees"), SizeIs(1));

  memory->forgetting().bring_back({"m1"});
  EXPECT_THAT(facts("bees"), SizeIs(1));
  EXPECT_THAT(memory->people().named("Bo")->relationships, SizeIs(1));

  memory->forgetting().set_aside({"m1", "m2"});
  EXPECT_THAT(facts("bees"), IsEmpty());
}

// Whether FTS5 drops a word depends on the shape that earlier writes and merges gave its index.
TEST_F(ForgettingTest, NoWordStaysInTheFileWhateverCameBefore) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const auto word = [&] { return fmt::format("{:x}q{:08x}{:08x}q", random() % 16, random(), random()); };
  std::vector<std::pair<std::string, std::string>> kept;
  for (int round = 0; round < 60; ++round) {
    brain::Transaction together(brain->database());
    for (auto count = 1 + random() % (round < 30 ? 2 : 60); count > 0; --count) {
      const std::string secret = word();
      kept.emplace_back(say(secret + std::string(random() % 300, '.')), secret);
    }
    together.commit();
    std::ranges::shuffle(kept, random);
    std::vector<std::string> forgotten;
    for (auto count = round % 10 == 9 ? kept.size() : 1; count > 0; --count, kept.pop_back()) {
      memory->forgetting().erase({kept.back().first});
      forgotten.push_back(kept.back().second);
    }
    ASSERT_TRUE(loop.run(memory->scrub()));
    for (const std::string& secret : forgotten) {
      // The index stores only what a word does not share with the one before it.
      ASSERT_FALSE(files_hold(secret.substr(6))) << "round " << round;
    }
  }
}

TEST_F(ForgettingTest, NoRowStaysInAPageThatItHasMovedFrom) {
  brain::Database& database = brain->database();
  const auto word = [](int key) { return fmt::format("zq{:04}x", key); };
  std::vector<int> keys(1000);
  std::iota(keys.begin(), keys.end(), 0);
  database.execute_script("BEGIN; CREATE TABLE texts (key INTEGER PRIMARY KEY, text TEXT)");
  for (const int key : keys) {
    database.execute("INSERT INTO texts VALUES (?, ?)", {key, word(key) + std::string(key * key % 900, '.')});
  }
  database.execute_script(
      "UPDATE texts SET text = text || hex(zeroblob(300)) WHERE key % 7 = 0;"
      "DELETE FROM texts WHERE key % 2 > 0; COMMIT");
  const auto count_left = [&] {
    const std::string file = read_whole_file(brain->file()).value();
    return std::ranges::count_if(keys, [&](int key) { return key % 2 > 0 && file.contains(word(key)); });
  };
  database.execute_script("PRAGMA wal_checkpoint(TRUNCATE)");
  if (count_left() == 0) {
    GTEST_SKIP() << "this SQLite has left nothing to wipe";
  }

  ASSERT_TRUE(loop.run(memory->scrub()));
  database.execute_script("UPDATE texts SET text = upper(text); PRAGMA wal_checkpoint(TRUNCATE)");
  EXPECT_EQ(count_left(), 0);
  EXPECT_EQ(database.query_integer("SELECT count(*) FROM texts WHERE text GLOB 'ZQ*'"), 500);
  EXPECT_TRUE(brain::check_integrity(database));
}

TEST_F(ForgettingTest, AScrubThatACrashPreventedRunsAtTheNextStart) {
  learn_about_zorblax();
  memory->forgetting().erase({}, {"m1"});
  ASSERT_TRUE(files_hold("orblax"));
  open();
  close();
  EXPECT_FALSE(files_hold("orblax"));
}

}  // namespace
}  // namespace engine::memory

#include "brain/transaction.hpp"
#include "memory/memory_fixture.hpp"

namespace engine::memory {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

TEST_F(MemoryTest, TheSameMessageIsOneEpisode) {
  EXPECT_EQ(say("hello", "m1"), say("hello", "m1"));
  EXPECT_NE(say("hello"), say("hello"));
}

TEST_F(MemoryTest, WritesBelongToTheCallersTransaction) {
  {
    const brain::Transaction abandoned(brain->database());
    say("never committed");
    employ("Acme", "2026-01-01");
  }
  EXPECT_THAT(episodes("committed"), IsEmpty());
  EXPECT_THAT(facts("Acme"), IsEmpty());
}

TEST_F(MemoryTest, SecretsAreNotRemembered) {
  secrets.add("hunter2-hunter2-hunter2");
  const auto stored = memory->knowledge().store(
      {.subject = "key",
       .content = "It is hunter2-hunter2-hunter2",
       .provenance = {.sources = {{.message_id = "m1", .quotation = "use hunter2-hunter2-hunter2"}}}});
  EXPECT_THAT(stored->fact.content, HasSubstr("[REDACTED"));
  EXPECT_FALSE(files_hold("hunter2"));
}

TEST_F(MemoryTest, BadItemsAreRefusedByName) {
  EXPECT_THAT(memory->episodes().add({.content = " \u200B\n"}).error().message, HasSubstr("`content`"));
  EXPECT_EQ(memory->episodes().add({.content = std::string(max_memory_text_bytes + 1, 'x')}).error().code,
            ErrorCode::too_large);
  const Fact backwards{
      .subject = "a", .content = "b", .valid_from = at("2026-02-01"), .valid_until = at("2026-01-01")};
  EXPECT_THAT(memory->knowledge().store(backwards).error().message, HasSubstr("`valid_until`"));
}

TEST_F(MemoryTest, ADuplicateMergesAndOnlyANewMessageConfirmsIt) {
  const Fact first = employ("Acme", "2026-01-01", "m1").fact;
  EXPECT_EQ(employ("Acme", "2026-01-01", "m1").fact.confidence, first.confidence);
  const auto again = memory->knowledge().store({.subject = "User",
                                                .attribute = "Employer",
                                                .value = "ACME",
                                                .content = "Is on Acme's payroll",
                                                .provenance = from("m2")});
  EXPECT_TRUE(again->merged);
  EXPECT_EQ(again->fact.id, first.id);
  EXPECT_GT(again->fact.confidence, first.confidence);
  EXPECT_THAT(again->fact.provenance.sources, SizeIs(2));
}

TEST_F(MemoryTest, ConfidenceDecaysExceptForRules) {
  Fact fact = employ("Acme", "2026-01-01").fact;
  clock.time += std::chrono::days(365);
  EXPECT_DOUBLE_EQ(confidence_at(fact, clock.time), 0.4);
  memory->knowledge().reinforce(fact.id);
  EXPECT_DOUBLE_EQ(confidence_at(*memory->knowledge().find(fact.id), clock.time), 0.55);
  fact.type = FactType::rule;
  EXPECT_DOUBLE_EQ(confidence_at(fact, clock.time), 0.8);
}

TEST_F(MemoryTest, CorrectionsCloseWindowsInWhateverOrderTheyAreLearned) {
  const std::string acme = employ("Acme", "2026-01-10", "m1").fact.id;
  EXPECT_THAT(employ("Initech", "2026-08-01", "m3").replaced, ElementsAre(acme));
  employ("Globex", "2026-04-01", "m2");
  EXPECT_THAT(facts("where do I work"), ElementsAre("Works at Initech"));
  EXPECT_THAT(facts("work", at("2026-02-15")), ElementsAre("Works at Acme"));
  EXPECT_THAT(facts("work", at("2026-04-01")), ElementsAre("Works at Globex"));
  EXPECT_EQ(facts("where did I work in February?").front(), "Works at Acme");
  EXPECT_EQ(sink.reports.back().kind, "fact_replaced");
}

TEST_F(MemoryTest, AnOldMessageCannotBringBackItsValueButANewOneCan) {
  employ("Acme", "2026-01-10", "m1");
  employ("Globex", "2026-04-01", "m2");
  employ("Acme", "2026-12-01", "m1");
  EXPECT_THAT(facts("work"), ElementsAre("Works at Globex"));
  employ("Acme", "2026-12-01", "m3");
  EXPECT_THAT(facts("work"), ElementsAre("Works at Acme"));
  EXPECT_EQ(brain->database().query_integer("SELECT count(*) FROM memory_facts"), 3);
}

TEST_F(MemoryTest, OnlyTheSameAttributeReplacesAndThatCanBeUndone) {
  Knowledge& knowledge = memory->knowledge();
  const auto title =
      knowledge.store({.subject = "Ana", .attribute = "title", .content = "Ana is Acme's CTO"});
  ASSERT_TRUE(knowledge.store({.subject = "Ana", .content = "Ana administers Acme's Git account"}));
  ASSERT_TRUE(knowledge.store({.subject = "Bo", .attribute = "title", .content = "Bo is Acme's CFO"}));
  EXPECT_THAT(facts("Acme"), SizeIs(3));
  ASSERT_TRUE(
      knowledge.store({.subject = "Ana", .attribute = "title", .content = "Ana chairs Acme's board"}));
  EXPECT_THAT(facts("CTO"), IsEmpty());
  EXPECT_TRUE(knowledge.reopen(title->fact.id));
  EXPECT_THAT(facts("Acme"), SizeIs(4));
  EXPECT_TRUE(knowledge.close(title->fact.id, clock.time));
  EXPECT_THAT(read_current_facts(brain->database(), 10, "", memory->now()), SizeIs(3));
}

TEST_F(MemoryTest, TheSourceOfAReplacedFactAndItsReplyAreMarked) {
  const std::string old_news = say("I work at Acme", "m1");
  const std::string reply =
      *memory->episodes().add({.content = "Acme, noted", .provenance = {.origins = {"m1"}}});
  const std::string news = say("Starting somewhere new: Globex", "m2");
  employ("Acme", "2026-01-10", "m1");
  EXPECT_FALSE(memory->episodes().find(old_news)->replaced_at);
  employ("Globex", "2026-04-01", "m2");
  EXPECT_EQ(memory->episodes().find(old_news)->replaced_at, at("2026-04-01"));
  EXPECT_EQ(memory->episodes().find(reply)->replaced_at, at("2026-04-01"));
  EXPECT_FALSE(memory->episodes().find(news)->replaced_at);
}

TEST_F(MemoryTest, PeopleAreKnownByAnyOfTheirNames) {
  People& people = memory->people();
  const Person ana = people.add("Ana", {"Annie"}, from("m1")).value();
  EXPECT_EQ(people.add("Ana Silva", {"ana"}, from("m2"))->id, ana.id);
  EXPECT_NE(people.add("Anne Lee", {"Annie"}, from("m3"))->id, ana.id);
  const Relationship sister{
      .person = "annie", .relation = "sister", .other = "user", .provenance = from("m4")};
  EXPECT_EQ(people.relate(sister).value(), people.relate(sister).value());
  EXPECT_THAT(people.named("ANA SILVA")->relationships, ElementsAre(Field(&Relationship::other, "user")));
  EXPECT_EQ(search({.text = "who is my sister?", .people = 5}).people.at(0).item.id, ana.id);
  EXPECT_EQ(search({.text = "Silva", .people = 5}).people.at(0).item.id, ana.id);
}

TEST_F(MemoryTest, TheSoulKeepsItsCoreAndItsHistory) {
  EXPECT_TRUE(memory->soul().apply({.text = "Answers briefly"}).value());
  EXPECT_FALSE(memory->soul().apply({.text = "answers briefly."}).value());
  const Soul wanted{"new", {"thrift", "honesty"}, {"Answers briefly"}};
  ASSERT_TRUE(memory->soul().replace(wanted, "api"));
  EXPECT_FALSE(memory->soul().replace({"newer", {" "}, {}}, "api"));
  open({.core_soul = {.identity = "another core", .patterns = {"other"}}});
  EXPECT_EQ(memory->soul().current(), wanted);
  EXPECT_EQ(memory->soul().history().front().text, "Answers briefly");
}

TEST_F(MemoryTest, BothKindsOfWorkingMemoryExpireAndForget) {
  for (const bool is_volatile : {false, true}) {
    open({.volatile_working_memory = is_volatile});
    WorkingMemory& working = memory->working();
    // A message that is forgotten stays so in the second round.
    const std::string message = is_volatile ? "volatile" : "stored";
    working.write("a", {"goal", "first", message, clock.time + 1h});
    working.write("a", {"goal", "second", message, clock.time + 1h});
    working.write("a", {"step", "brief", "m2", clock.time + 1min});
    working.write("b", {"goal", "other", "m3", clock.time + 1h});
    EXPECT_THAT(working.notes("a"), ElementsAre(Field(&Note::value, "second"), Field(&Note::value, "brief")));
    clock.time += 1min;
    EXPECT_THAT(working.notes("a"), SizeIs(1));
    memory->forgetting().erase({}, {message});
    EXPECT_THAT(working.notes("a"), IsEmpty());
    EXPECT_THAT(working.notes("b"), Not(IsEmpty()));
    working.erase_some("b");
    EXPECT_THAT(working.notes("b"), IsEmpty());
  }
}

}  // namespace
}  // namespace engine::memory

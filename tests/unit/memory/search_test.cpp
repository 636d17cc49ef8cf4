#include <rapidcheck.h>

#include "memory/memory_fixture.hpp"

namespace engine::memory {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

TEST_F(MemoryTest, FindsWordsInAnyScript) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> cases{
      {"我明天去北京开会", {"北京", "京", "什么时候去北京？"}},
      {"新しいiPhoneをカメラ屋で買った", {"iphone", "ｶﾒﾗ"}},
      {"서울에서 살아요", {"서울"}},
      {"ฉันชอบกินมะม่วง", {"มะม่วง"}},
      {"Un café à Zürich", {"CAFE", "zurich"}},
      {"Я живу в Петербурге", {"петербург", "Петербурга"}},
      {"मुझे किताब पसंद है", {"किताब"}},
      {"We bought paintings 🎨", {"buy", "painted", "🎨"}},
      {"To be or not to be", {"to be"}},
  };
  for (const auto& [text, queries] : cases) {
    say(text);
  }
  say("东方");
  for (const auto& [text, queries] : cases) {
    for (const std::string& query : queries) {
      EXPECT_THAT(episodes(query), ElementsAre(text)) << query;
    }
  }
}

TEST_F(MemoryTest, AQueryIsNeverSyntax) {
  say("near the terms");
  for (const char* query : {"NEAR(", "\"terms", "terms:x", "-terms*", "^near AND", "terms'); --"}) {
    EXPECT_THAT(episodes(query), SizeIs(1)) << query;
  }
  for (const char* query : {"", "*", "\"\"", "§2026", "\xff"}) {
    EXPECT_THAT(episodes(query), IsEmpty()) << query;
  }
  EXPECT_TRUE(
      rc::check([&](const std::string& noise) { RC_ASSERT(episodes("terms " + noise).size() == 1U); }));
}

TEST_F(MemoryTest, AnAnswerIsFoundThroughItsQuestion) {
  say("Which instrument do you play?", "m1", "music");
  say("Lunch was late", "m2", "food");
  say("The cello", "m3", "music");
  const auto hits = search({.text = "instrument", .episodes = 5}).episodes;
  ASSERT_THAT(contents(hits), ElementsAre("Which instrument do you play?", "The cello"));
  EXPECT_THAT(hits[0].why.words, ElementsAre("instrument"));
  EXPECT_TRUE(hits[1].why.neighbour);
  EXPECT_THAT(search({.text = "instrument", .episodes = 5, .except_task_id = "music"}).episodes, IsEmpty());
}

TEST_F(MemoryTest, TheNamedSpeakerAndDateComeFirst) {
  const auto add = [&](const char* speaker, const char* day, const char* content) {
    ASSERT_TRUE(memory->episodes().add({.content = content, .occurred_at = at(day), .speaker = speaker}));
  };
  add("Ana", "2026-05-08", "I cooked rice");
  add("Bo", "2026-12-24", "I cooked soup");
  add("Cy", "2026-09-01", "I cooked fish");
  EXPECT_EQ(episodes("What did Ana cook?").front(), "I cooked rice");
  EXPECT_EQ(episodes("cooked on 8 May").front(), "I cooked rice");
  EXPECT_THAT(episodes("what about yesterday?"), ElementsAre("I cooked soup"));
  EXPECT_THAT(episodes("Bo"), ElementsAre("I cooked soup"));
}

TEST_F(MemoryTest, HavingNoEmbedderIsDegradedOnlyIfVectorsWereAskedFor) {
  say("cello");
  EXPECT_FALSE(search({.text = "cello", .episodes = 1}).degraded);
  EXPECT_TRUE(search({.text = "cello", .episodes = 1, .mode = SearchMode::vector}).degraded);
}

}  // namespace
}  // namespace engine::memory

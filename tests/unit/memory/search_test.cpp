#include <rapidcheck.h>

#include "memory/memory_fixture.hpp"
#include "memory/search/dates.hpp"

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

std::string periods_in(std::string_view query) {
  auto words = words_of(query);
  std::string text;
  for (const Period& period : take_periods(words, std::chrono::floor<std::chrono::days>(at("2026-12-25")))) {
    text = to_iso(period.first).substr(0, 10) + " " + to_iso(period.last).substr(0, 10);
  }
  return text;
}

TEST(Dates, AreReadAsPeopleWriteThem) {
  for (const char* query :
       {"2023-05-08", "on May 8th, 2023", "the 8th of May 2023", "8 may 2023", "2023年5月8日的事"}) {
    EXPECT_EQ(periods_in(query), "2023-05-08 2023-05-08") << query;
  }
  EXPECT_EQ(periods_in("Feb 2024"), "2024-02-01 2024-02-29");
  EXPECT_EQ(periods_in("in March"), "2026-03-01 2026-03-31");
  EXPECT_EQ(periods_in("during 2021"), "2021-01-01 2021-12-31");
  EXPECT_EQ(periods_in("last week"), "2026-12-14 2026-12-20");
  EXPECT_EQ(periods_in("last Friday"), "2026-12-18 2026-12-18");
  EXPECT_EQ(periods_in("two months ago"), "2026-10-01 2026-10-31");
  EXPECT_EQ(periods_in("我昨天说了什么"), "2026-12-24 2026-12-24");
  for (const char* query : {"may I ask April", "port 2000", "31 February 2023", "last words"}) {
    EXPECT_EQ(periods_in(query), "") << query;
  }
}

}  // namespace
}  // namespace engine::memory

#include "memory/search/dates.hpp"

#include <rapidcheck.h>

#include "memory/memory_fixture.hpp"
#include "memory/search/terms.hpp"

namespace engine::memory {
namespace {

/// Today is Friday, 25 December 2026.
QueryTerms terms_of(std::string_view query) {
  return query_terms(query, at("2026-12-25"));
}

std::string last_period_in(std::string_view query) {
  const std::vector<Period> periods = terms_of(query).periods;
  return periods.empty()
             ? ""
             : to_iso(periods.back().first).substr(0, 10) + " " + to_iso(periods.back().last).substr(0, 10);
}

void expect_period(std::string_view period, std::initializer_list<const char*> queries) {
  for (const char* query : queries) {
    EXPECT_EQ(last_period_in(query), period) << query;
  }
}

TEST(Dates, AreReadAsPeopleWriteThemInEnglish) {
  expect_period("2023-05-08 2023-05-08", {"2023-05-08", "on May 8th, 2023", "the 8th of May 2023",
                                          "8 may 2023", "2023-05-08T10:00:00Z"});
  expect_period("2024-02-01 2024-02-29", {"Feb 2024", "02/2024", "February, 2024"});
  expect_period("2026-03-01 2026-03-31", {"in March"});
  expect_period("2021-01-01 2021-12-31", {"during 2021", "in 2021 5 people came"});
  expect_period("2026-12-23 2026-12-23", {"the day before yesterday"});
  expect_period("2026-12-14 2026-12-20", {"last week", "a week ago"});
  expect_period("2026-12-18 2026-12-18", {"last Friday"});
  expect_period("2026-10-01 2026-10-31", {"two months ago"});
}

TEST(Dates, AreReadInDigitsInAnyOrder) {
  expect_period("2024-01-21 2024-01-21",
                {"21.01.2024", "am 21.1.2024?", "21/01/2024", "1/21/2024", "21-01-2024", "21.01.24",
                 "1/21/24", "1/21/24 10:30", "2024. 1. 21.", "٢١/٠١/٢٠٢٤"});
  expect_period("1998-12-25 1998-12-25", {"12/25/98"});
  EXPECT_THAT(terms_of("03.04.2024").periods, testing::SizeIs(1));
  expect_period("2024-04-03 2024-04-03", {"03.04.2024"});
  EXPECT_THAT(terms_of("03/04/2024").periods, testing::SizeIs(2));
}

TEST(Dates, AreReadInOtherLanguages) {
  expect_period("2024-01-21 2024-01-21",
                {"am 21. Januar 2024", "le 21 janvier 2024", "el 21 de enero de 2024", "21 de gener del 2024",
                 "21-го января 2024 года", "2024. január 21.", "21. tammikuuta 2024", "21 Ocak 2024",
                 "2024 m. sausio 21 d.", "21 Ιανουαρίου 2024", "21 يناير 2024", "21 كانون الثاني 2024",
                 "21 जनवरी 2024", "21 janv. 2024", "2024年1月21日的事", "2024년 1월 21일에"});
  expect_period("2026-03-01 2026-03-31", {"Was war im März?", "en mars", "что было в марте", "maaliskuussa",
                                          "márciusban", "Mart ayında", "मार्च में"});
  expect_period("2023-01-01 2023-12-31", {"im Jahr 2023", "en 2023", "в 2023 году", "2023 yılında"});
  expect_period("2026-12-24 2026-12-24", {"gestern", "qu'ai-je dit hier", "¿qué dije ayer?", "вчера", "i går",
                                          "dün", "أمس", "어제는", "我昨天说了什么"});
  expect_period("2026-12-14 2026-12-20",
                {"letzte Woche", "in der letzten Woche", "la semaine dernière", "de la semana pasada",
                 "на прошлой неделе", "vor einer Woche", "지난주에", "先週の話"});
  expect_period("2026-12-22 2026-12-22", {"vor drei Tagen", "il y a 3 jours", "hace tres días", "3 дня назад",
                                          "3일 전에", "3日前に買った", "我三天前说的"});
  expect_period("2026-12-21 2026-12-21", {"letzten Montag", "lundi dernier"});
}

TEST(Dates, AreNotSeenInOtherWordsAndNumbers) {
  expect_period("", {"may I ask April", "I may", "port 2000", "31 February 2023", "last words",
                     "version 1.2.24", "10.10.10.10", "13/13/2024", "set 5 alarms", "Wer ist hier?",
                     "où est ma voiture", "hablé con Julio", "en Julia", "add the mayo 2 minutes later",
                     "it lasted weeks", "set 2024 goals", "Who is Danas?"});
}

TEST(Dates, ThatCountFromTodayAreNoSearchWords) {
  const QueryTerms terms = terms_of("Was habe ich letzte Woche gekocht?");
  ASSERT_THAT(terms.words, testing::SizeIs(1));
  EXPECT_EQ(terms.words.front().word, "gekocht");
}

TEST(Dates, InAnyMixOfDateWordsAreValidPeriods) {
  const std::vector<std::string> pieces{"31",    "2",   "0",    "2024", "99", "mai",  "May", "de", "vor",
                                        "Tagen", "ago", "days", "年",   "月", "日前", "전",  "в",  "марте",
                                        "#",     ".",   "/",    "-",    " ",  " ",    " "};
  EXPECT_TRUE(rc::check([&] {
    std::string query;
    for (const std::string& piece :
         *rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(pieces))) {
      query += piece;
    }
    for (const Period& period : terms_of(query).periods) {
      RC_ASSERT(period.first <= period.last);
    }
  }));
}

}  // namespace
}  // namespace engine::memory

#include "memory/search/languages.hpp"

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "memory/memory_fixture.hpp"
#include "memory/search/snowball.hpp"
#include "memory/search/terms.hpp"

namespace engine::memory {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::string> asked_in(std::string_view query) {
  std::vector<std::string> words;
  std::ranges::transform(word_terms(query), std::back_inserter(words), &Term::word);
  return words;
}

TEST_F(MemoryTest, AnInflectedFormIsFoundInAStoreOfManyLanguages) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> cases{
      {"Wir haben zwei Häuser besichtigt", {"Haus", "Was war mit dem Haus?"}},
      {"Hunde gefüttert", {"Hund", "Hunden"}},
      {"Mes chevaux sont au pré", {"cheval", "où est mon cheval"}},
      {"Tengo dos gatos", {"gato", "gata"}},
      {"Vado a piedi in città", {"piede"}},
      {"Asun isossa talossa", {"talo", "taloon"}},
      {"Yeni evimizde", {"ev", "evde"}},
      {"Jag köpte bilen", {"bil", "bilar"}},
      {"У меня две кошки", {"кошка", "кошку"}},
      {"Αγόρασα δύο βιβλία", {"βιβλίο"}},
      {"मेरी किताबें", {"किताब"}},
      {"ذهبت بالسيارة", {"سيارة", "وسيارتي", "السيارات"}},
      {"새 집을 샀어요", {"집에", "집에서"}},
      {"학교에서 만났다", {"학교는", "학교"}},
      {"I sent the form, und dann habe ich die Bäume gegossen", {"Baum", "What about the Bäumen?"}},
  };
  for (const auto& [text, queries] : cases) {
    say(text);
  }
  say("회사에서 일해요");
  for (const auto& [text, queries] : cases) {
    for (const std::string& query : queries) {
      EXPECT_THAT(episodes(query), ElementsAre(text)) << query;
    }
  }
}

TEST_F(MemoryTest, TheFormThatWasAskedForComesBeforeOtherForms) {
  say("Die Wohnung");
  say("Die Wohnungen");
  EXPECT_THAT(episodes("Wohnung"), ElementsAre("Die Wohnung", "Die Wohnungen"));
  EXPECT_THAT(episodes("Wohnungen"), ElementsAre("Die Wohnungen", "Die Wohnung"));
}

TEST_F(MemoryTest, EnglishIsNotStemmedAsAnotherLanguage) {
  say("Tom");
  say("I took good care of the plants");
  EXPECT_THAT(episodes("Where is the tomato?"), IsEmpty());
  EXPECT_THAT(episodes("cars"), IsEmpty());
}

TEST(StopWords, AreThoseOfTheQuerysLanguage) {
  EXPECT_THAT(asked_in("Was ist die Adresse von Ana?"), ElementsAre("adresse", "ana"));
  EXPECT_THAT(asked_in("¿Dónde está mi coche?"), ElementsAre("coche"));
  EXPECT_THAT(asked_in("Где моя машина?"), ElementsAre("машина"));
  EXPECT_THAT(asked_in("Var är mitt hår?"), ElementsAre("har"));
  EXPECT_THAT(asked_in("내 여권은 어디에"), ElementsAre("여권"));
}

TEST(StopWords, OfOneLanguageAreContentInAnother) {
  EXPECT_THAT(asked_in("Did my son die in the war?"), ElementsAre("son", "die", "war"));
  EXPECT_THAT(asked_in("Je ne bois pas de thé, mais mon but"), ElementsAre("bois", "the", "but"));
  EXPECT_THAT(asked_in("Ben is in Paris"), ElementsAre("ben", "paris"));
  EXPECT_THAT(asked_in("Ben Kim passport"), ElementsAre("ben", "kim", "passport"));
  EXPECT_THAT(asked_in("Quando viene la mia amica Mia?"), testing::Contains("mia"));
}

TEST(StopWords, NeverSwallowAName) {
  EXPECT_THAT(asked_in("what did dan and ben say"), ElementsAre("dan", "ben", "say"));
  EXPECT_THAT(asked_in("who is ana de la cruz"), ElementsAre("ana", "de", "la", "cruz"));
  EXPECT_THAT(asked_in("dan van rental"), ElementsAre("dan", "van", "rental"));
  EXPECT_THAT(asked_in("Ben van der Berg"), testing::Contains("ben"));
  EXPECT_THAT(asked_in("Where does Will live?"), ElementsAre("will", "live"));
  EXPECT_THAT(asked_in("Will he read The Hobbit?"), ElementsAre("read", "hobbit"));
  EXPECT_THAT(asked_in("UN EU summit"), ElementsAre("un", "eu", "summit"));
  EXPECT_THAT(asked_in("WO IST DIE KATZE?"), ElementsAre("katze"));
  EXPECT_THAT(asked_in("Где живёт Брюс Ли?"), ElementsAre("живёт", "брюс", "ли"));
}

TEST(StopWords, AreToldFromContentAsTheTextWritesThem) {
  const StopWords german("Wo ist die Katze, bitte?");
  EXPECT_TRUE(german.contains("Wo"));
  EXPECT_TRUE(german.contains(","));
  EXPECT_FALSE(german.contains("Katze,"));
  EXPECT_FALSE(has_content_words("Und was ist das?"));
  EXPECT_FALSE(has_content_words("what is it"));
  EXPECT_TRUE(has_content_words("Dan"));
}

TEST(FirstPerson, IsReadInTheTextsOwnLanguage) {
  for (const char* text :
       {"Where do I live?", "my cat", "Wo wohne ich?", "Où est ma clé ?", "¿Dónde está mi coche?",
        "Где моя машина?", "내 여권", "我的护照", "Hvor bor jeg?", "Ben nerede yaşıyorum?"}) {
    EXPECT_TRUE(speaks_in_first_person(text)) << text;
  }
  for (const char* text : {"Where does Ana live?", "Hvor bor han i Oslo?", "Dove sono i gatti?", "Call Mia",
                           "It takes ten min", "Sam allergy", "EU passport", ""}) {
    EXPECT_FALSE(speaks_in_first_person(text)) << text;
  }
}

TEST(Languages, AllHaveTheirStemmer) {
  for (const Language& language : languages) {
    if (language.stemmer != nullptr) {
      EXPECT_EQ(snowball_stem(language.stemmer, "7"), "7") << language.code;
    }
  }
}

TEST(Languages, TablesAreSortedAndSpelledAsQueriesAre) {
  for (const char* path : {"data/stop-words.txt", "data/date-phrases.txt"}) {
    const std::vector<std::string_view> lines = split(trim(embedded_file(path)), '\n');
    EXPECT_TRUE(std::ranges::is_sorted(lines)) << path;
    for (const std::string_view line : lines) {
      for (const std::string_view word : split(split(line, '\t').front(), ' ')) {
        const std::vector<Word> read = words_of(word);
        EXPECT_TRUE(word == "#" || (read.size() == 1 && read.front().spelling == word)) << line;
      }
    }
  }
}

}  // namespace
}  // namespace engine::memory

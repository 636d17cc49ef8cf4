#include "memory/search/keyword_index.hpp"

#include <random>

#include "brain/transaction.hpp"
#include "memory/memory_fixture.hpp"
#include "memory/search/reindex.hpp"

namespace engine::memory {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

class KeywordIndexTest : public MemoryTest {
 protected:
  brain::Database& database() { return brain->database(); }

  /// Takes the stems out of the index, as release 0.1.0 had it, and marks it as its migration does.
  void make_index_old() {
    database().execute_script(R"(
        UPDATE memory_keywords SET terms = substr(terms, 1, instr(terms, '·') - 1) WHERE instr(terms, '·');
        UPDATE memory_state SET reindex_from = (SELECT max(key) FROM memory_items))");
  }

  std::int64_t left_to_reindex() {
    return database().query_integer("SELECT reindex_from FROM memory_state").value();
  }

  void say_many() {
    brain::Transaction together(database());
    for (int count = 0; count < 200; ++count) {
      say("Ich habe die Bäume gegossen");
    }
    together.commit();
  }

  void start_reindexing() {
    background.spawn(reindex_keywords(*brain, scrubber.emplace(*brain), stop.get_token()));
  }
  void finish_reindexing() {
    run_until([this] { return background.size() == 0; });
  }

  bool index_holds(std::string_view bytes) {
    return database()
        .query("SELECT 1 FROM memory_keywords_data WHERE instr(block, ?)", {brain::Blob{bytes}})
        .next();
  }

  void check_index() {
    database().execute("INSERT INTO memory_keywords (memory_keywords) VALUES ('integrity-check')");
  }

  std::optional<Scrubber> scrubber;
};

TEST_F(KeywordIndexTest, AnOldIndexGainsStemsAndGoesOnAfterARestart) {
  finish_reindexing();
  say("Wir haben zwei Häuser");
  ASSERT_TRUE(memory->knowledge().store({.subject = "Gärten", .content = "Sie sind groß"}));
  say_many();
  make_index_old();
  const auto totals = keyword_totals(database());
  EXPECT_THAT(episodes("Haus"), IsEmpty());

  const std::int64_t all = left_to_reindex();
  start_reindexing();
  while (left_to_reindex() == all) {
    loop.run(yield_to_loop());
  }
  stop.request_stop();
  finish_reindexing();
  ASSERT_GT(left_to_reindex(), 0);
  EXPECT_THAT(episodes("Häuser"), SizeIs(1));
  EXPECT_THAT(episodes("Baum"), SizeIs(10));

  open();
  finish_reindexing();
  EXPECT_EQ(left_to_reindex(), 0);
  EXPECT_THAT(episodes("Haus"), ElementsAre("Wir haben zwei Häuser"));
  EXPECT_THAT(facts("Garten"), ElementsAre("Sie sind groß"));
  EXPECT_EQ(keyword_totals(database())[0].items, totals[0].items);
  EXPECT_EQ(keyword_totals(database())[0].words, totals[0].words);
  check_index();
}

TEST_F(KeywordIndexTest, NoStemOutlivesItsTextWheneverThatIsForgotten) {
  finish_reindexing();
  const std::string after = say("Ich habe die Qzorblaxungen");
  say_many();
  const std::string cut = say("Ich habe die Häuser und die Xvintorungen");
  const std::string during = say("Ich habe die Jwaplexungen");
  const std::string before = say("Ich habe die Ykrumbelungen");
  make_index_old();

  memory->forgetting().erase({before});
  start_reindexing();
  // The first batch is now being read from a snapshot that has the next two.
  loop.run(yield_to_loop());
  loop.run(brain->read([](brain::Database& /*reader*/) { return 0; }));
  memory->forgetting().erase({during});
  memory->forgetting().rewrite(find_item(database(), cut, ItemKind::episode).value(), "Ich habe die Häuser");
  finish_reindexing();
  ASSERT_THAT(episodes("Qzorblaxung"), SizeIs(1));
  memory->forgetting().erase({after});
  ASSERT_TRUE(loop.run(memory->scrub()));

  for (const char* stem : {"zorblax", "vintor", "waplex", "krumbel"}) {
    EXPECT_FALSE(files_hold(stem)) << stem;
  }
  EXPECT_THAT(episodes("Haus"), ElementsAre("Ich habe die Häuser"));
  EXPECT_EQ(keyword_totals(database())[0].items, 201);
  check_index();
}

TEST_F(KeywordIndexTest, ReindexingWaitsForAScrub) {
  finish_reindexing();
  const std::string gone = say("Ich habe die Qzorblaxungen");
  say_many();
  make_index_old();
  memory->forgetting().erase({gone});

  start_reindexing();
  EXPECT_TRUE(loop.run(scrubber->scrub()));
  EXPECT_GT(left_to_reindex(), 100);
  finish_reindexing();
  EXPECT_EQ(left_to_reindex(), 0);
}

TEST_F(KeywordIndexTest, APurgeDropsEveryDeletedWordWhateverIsWrittenMeanwhile) {
  // Small pages make a purge of a small index take several steps.
  database().execute("INSERT INTO memory_keywords (memory_keywords, rank) VALUES ('pgsz', 64)");
  std::mt19937 random(1);  // NOLINT: the test must repeat.
  std::map<ItemKey, std::string> kept;
  ItemKey last = 0;
  const auto add = [&](std::size_t count) {
    for (; count > 0; --count) {
      std::string& word = kept[++last];
      std::generate_n(std::back_inserter(word), 16, [&] { return "bcdfghjkmnpqrvwx"[random() % 16]; });
      add_keywords(database(), last, Store::episodes, {word + " all", 2});
    }
  };
  add(450);
  for (int round = 0; round < 60; ++round) {
    add(random() % 5);
    const auto gone =
        kept.extract(std::next(kept.begin(), static_cast<std::ptrdiff_t>(random() % kept.size())));
    remove_keywords(database(), gone.key());
    begin_keyword_purge(database());
    do {
      add(random() % 3);
    } while (continue_keyword_purge(database()));
    ASSERT_FALSE(index_holds(gone.mapped().substr(6))) << round;
  }
  EXPECT_THAT(find_postings(database(), "all")[0], SizeIs(kept.size()));
  check_index();
}

TEST_F(KeywordIndexTest, SurvivesAnyNumberOfPurgesWithoutBeingRebuilt) {
  say("kept");
  // A rebuild would read the stored terms, and so put this word into the index.
  database().execute("UPDATE memory_keywords_content SET c0 = 'rebuilt'");
  brain::Transaction together(database());
  for (int round = 0; round < 1100; ++round) {
    memory->forgetting().erase({say("gone")});
    begin_keyword_purge(database());
    while (continue_keyword_purge(database())) {
    }
  }
  together.commit();
  EXPECT_THAT(episodes("kept gone"), ElementsAre("kept"));
  EXPECT_THAT(episodes("rebuilt"), IsEmpty());
}

}  // namespace
}  // namespace engine::memory

#include <cmath>
#include <numeric>
#include <random>

#include <fmt/format.h>
#include <rapidcheck.h>

#include "base/text.hpp"
#include "memory/memory_fixture.hpp"
#include "memory/vectors/passages.hpp"
#include "memory/vectors/vector_index.hpp"

namespace engine::memory {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Optional;

/// Texts with the same first letter mean much the same.
struct FakeEmbedder : Embedder {
  [[nodiscard]] std::string model() const override { return name; }
  [[nodiscard]] Duration deadline() const override { return limit; }

  [[nodiscard]] Vector vector_of(const std::string& text) const {
    std::mt19937 topic(text.front() + variant);
    std::mt19937 detail(std::hash<std::string>()(text));
    std::uniform_real_distribution<float> spread(-1, 1);
    Vector vector(width);
    std::ranges::generate(vector, [&] { return spread(topic) + spread(detail) / 2; });
    const float length = std::sqrt(std::inner_product(vector.begin(), vector.end(), vector.begin(), 0.0F));
    std::ranges::transform(vector, vector.begin(), [&](float number) { return number / length; });
    return vector;
  }

  Async<Result<std::vector<Vector>>> embed(std::vector<std::string> texts, EmbeddingPurpose /*purpose*/,
                                           std::stop_token stop) override {
    co_await yield_to_loop();
    if (hangs) {
      co_await sleep_for(1h, stop);
    }
    if (hangs || calls_left-- <= 0) {
      co_return fail(ErrorCode::llm_provider_error, "the embedder is down");
    }
    std::vector<Vector> vectors;
    for (const std::string& text : texts) {
      if (text.size() > max_bytes || text.contains("poison")) {
        co_return fail(ErrorCode::validation_failed, "refused");
      }
      vectors.push_back(vector_of(text));
    }
    embedded += texts.size();
    co_return vectors;
  }

  std::string name = "fake";
  std::size_t width = 100;
  std::size_t max_bytes = 200;
  unsigned variant = 0;
  Duration limit = 1min;
  bool hangs = false;
  int calls_left = 1'000'000;
  std::size_t embedded = 0;
};

class VectorsTest : public MemoryTest {
 protected:
  VectorsTest() { restart(); }

  void restart() { open({.embedder = embedder}); }
  void await_vectors() {
    run_until([this] { return memory->embedding_status()->pending == 0; });
  }
  void await_failure() {
    run_until([this] { return memory->embedding_status()->problem.has_value(); });
  }
  std::int64_t count(std::string_view table) {
    return brain->database().query_integer(fmt::format("SELECT count(*) FROM {}", table)).value();
  }
  void say_many(int number) {
    std::vector<Episode> many(number);
    for (int index = 0; index < number; ++index) {
      many[index].content = fmt::format("{}{}", static_cast<char>('a' + index % 20), index);
    }
    ASSERT_TRUE(loop.run(memory->add_episodes(std::move(many))));
  }

  std::shared_ptr<FakeEmbedder> embedder = std::make_shared<FakeEmbedder>();
};

TEST_F(VectorsTest, MeaningFindsWhatWordsDoNotInEveryStore) {
  say("canine");
  say("weather");
  ASSERT_TRUE(memory->knowledge().store({.subject = "collie", .content = "barks"}));
  ASSERT_TRUE(memory->people().add("Clara", {}, {}));
  await_vectors();
  const auto found = search({.text = "cur", .episodes = 1, .facts = 1, .people = 1});
  EXPECT_THAT(contents(found.episodes), ElementsAre("canine"));
  EXPECT_GT(found.facts.at(0).why.similarity, 0.5);
  EXPECT_EQ(search({.text = "Cousin", .people = 1}).people.at(0).item.name, "Clara");
  EXPECT_FALSE(found.degraded);
}

TEST_F(VectorsTest, NothingIsEmbeddedUntilThereIsSomethingToDo) {
  EXPECT_THAT(episodes("anything"), IsEmpty());
  EXPECT_EQ(embedder->embedded, 0);
  say("canine");
  await_vectors();
  embedder->embedded = 0;
  restart();
  close();
  EXPECT_EQ(embedder->embedded, 0);
}

TEST_F(VectorsTest, AFailedOrLateEmbedderLeavesKeywordsAndSaysSo) {
  embedder->calls_left = 0;
  say("canine");
  auto found = search({.text = "canine", .episodes = 1});
  EXPECT_THAT(contents(found.episodes), ElementsAre("canine"));
  EXPECT_THAT(found.degraded, Optional(HasSubstr("down")));
  embedder->calls_left = 100;
  await_vectors();
  EXPECT_THAT(episodes("cur"), ElementsAre("canine"));

  embedder->hangs = true;
  embedder->limit = 5ms;
  found = search({.text = "canine", .episodes = 1});
  EXPECT_THAT(contents(found.episodes), ElementsAre("canine"));
  EXPECT_THAT(found.degraded, Optional(HasSubstr("within 5 ms")));
}

TEST_F(VectorsTest, AnotherModelIsNoticedByNameByWidthOrByItsVectors) {
  say_many(100);
  await_vectors();
  const std::vector<std::function<void()>> changes{
      [&] { embedder->name = "other"; }, [&] { embedder->width = 64; }, [&] { embedder->variant = 99; }};
  for (const auto& change : changes) {
    const std::int64_t before = vector_indexes(brain->database()).front().key;
    change();
    restart();
    episodes("cur");
    run_until([&] { return count("memory_vector_indexes") == 1; });
    EXPECT_GT(vector_indexes(brain->database()).front().key, before);
    EXPECT_EQ(count("memory_vectors"), 100);
    EXPECT_EQ(episodes("cur").at(0).front(), 'c');
  }
}

TEST_F(VectorsTest, ARebuildKeepsTheOldVectorsAndResumes) {
  say_many(100);
  await_vectors();
  embedder->name = "other";
  embedder->calls_left = 0;
  restart();
  await_failure();
  EXPECT_EQ(count("memory_vector_indexes"), 1);

  // They are for the probe, the reference texts and two batches.
  embedder->calls_left = 4;
  restart();
  await_failure();
  EXPECT_EQ(count("memory_vectors"), 164);

  embedder->calls_left = 100;
  embedder->embedded = 0;
  restart();
  run_until([&] { return count("memory_vector_indexes") == 1; });
  EXPECT_EQ(count("memory_vectors"), 100);
  EXPECT_EQ(embedder->embedded, 36 + 1);
}

TEST_F(VectorsTest, OneRefusedTextHoldsUpNoOther) {
  say("poison");
  say("long " + std::string(400, 'x'));
  say("canine");
  await_vectors();
  EXPECT_EQ(count("memory_vectors WHERE length(vector) > 0"), 2);
  EXPECT_EQ(episodes("cur").at(0), "canine");
}

TEST_F(VectorsTest, ALongTextIsEmbeddedWholeAndResumesInTheMiddle) {
  embedder->max_bytes = max_passage_bytes;
  embedder->calls_left = 3;
  std::string text;
  for (int paragraph = 0; paragraph < 50; ++paragraph) {
    text += std::string(400, paragraph == 45 ? 'c' : 'w') + "\n\n";
  }
  const std::string id = say(text);
  await_failure();
  EXPECT_EQ(count("memory_vectors"), 32);

  embedder->calls_left = 100;
  embedder->embedded = 0;
  restart();
  await_vectors();
  EXPECT_EQ(embedder->embedded, 18 + 1);
  EXPECT_EQ(search({.text = "cur", .episodes = 1}).episodes.at(0).passage, (Passage{45 * 402UL, 46 * 402UL}));

  say("weather");
  await_vectors();
  memory->forgetting().erase({id});
  EXPECT_EQ(count("memory_vectors"), 1);
  EXPECT_EQ(count("memory_signs_1"), 1);
}

TEST(Passages, AreShortWholeCharactersAndNeverEmpty) {
  const auto pieces =
      rc::gen::element<std::string>("word ", "Stop. ", "\n\n", "語", "é", "。", std::string(300, 'x'));
  EXPECT_TRUE(rc::check([&] {
    const std::string text =
        fmt::to_string(fmt::join(*rc::gen::container<std::vector<std::string>>(pieces), ""));
    for (std::string_view rest = text; !rest.empty();) {
      const std::string_view passage = first_passage_of(rest);
      RC_ASSERT(!passage.empty() && passage.size() <= max_passage_bytes && is_valid_utf8(passage));
      rest.remove_prefix(passage.size());
    }
  }));
}

TEST_F(VectorsTest, TheShortlistKeepsTheClosest) {
  say_many(1500);
  await_vectors();
  const Vector query = embedder->vector_of("cur");
  std::vector<std::pair<double, std::string>> exact;
  for (const Episode& episode : memory->episodes().of_task("")) {
    const Vector vector = embedder->vector_of(episode.content);
    exact.emplace_back(std::inner_product(query.begin(), query.end(), vector.begin(), 0.0), episode.content);
  }
  std::ranges::sort(exact, std::greater());
  const auto found = contents(search({.text = "cur", .episodes = 10, .mode = SearchMode::vector}).episodes);
  for (std::size_t rank = 0; rank < 10; ++rank) {
    EXPECT_EQ(found.at(rank), exact[rank].second);
  }
}

TEST_F(VectorsTest, AForgottenVectorLeavesTheFileEvenWithoutAnEmbedder) {
  const std::string id = say("canine");
  await_vectors();
  const Vector vector = embedder->vector_of("canine");
  const std::string bytes(reinterpret_cast<const char*>(vector.data()), 32);
  std::string signs(12, '\0');
  for (std::size_t bit = 0; bit < 96; ++bit) {
    signs[bit / 8] = static_cast<char>(signs[bit / 8] | (vector[bit] > 0 ? 1 << (bit % 8) : 0));
  }
  open();
  ASSERT_TRUE(files_hold(bytes) && files_hold(signs));
  memory->forgetting().erase({id});
  ASSERT_TRUE(loop.run(memory->scrub()));
  EXPECT_FALSE(files_hold(bytes));
  EXPECT_FALSE(files_hold(signs));
}

Result<std::vector<Vector>> read_two(std::string body, int status = 200) {
  const auto answer =
      read_embeddings(EmbeddingProvider::openai, {.status = status, .body = std::move(body)}, 2);
  return answer ? Result<std::vector<Vector>>(answer->vectors) : std::unexpected(answer.error());
}

TEST(EmbeddingWire, VectorsAreOrderedNormalisedAndChecked) {
  EXPECT_THAT(read_two(R"({"data":[{"index":1,"embedding":[0,2]},{"index":0,"embedding":[3,4.0]}]})").value(),
              ElementsAre(Vector{0.6F, 0.8F}, Vector{0, 1}));
  for (const char* second : {R"({"embedding":[1]})", R"({"embedding":[1,null]})",
                             R"({"embedding":[1,1e999]})", R"({"embedding":[1,NaN]})",
                             R"({"index":0,"embedding":[1,1]})", R"({"index":-1,"embedding":[1,1]})", "{}"}) {
    EXPECT_FALSE(read_two(fmt::format(R"({{"data":[{{"embedding":[1,0]}},{}]}})", second))) << second;
  }
  EXPECT_THAT(read_two(R"({"error":{"message":"no credit"}})", 429).error().message,
              HasSubstr("429: no credit"));
}

}  // namespace
}  // namespace engine::memory

#include "memory/validity.hpp"

#include <random>

#include "memory/memory_fixture.hpp"
#include "memory/standing.hpp"

namespace engine::memory {
namespace {

class ValidityTest : public MemoryTest {
 protected:
  void set_aside_or_bring_back(const std::string& id) {
    const std::vector<std::string> message{id};
    const bool is_aside = memory->forgetting().is_withdrawn(id);
    const std::vector<std::string> none;
    const AffectedItems foreseen =
        affected_by(brain->database(), is_aside ? none : message, is_aside ? message : none);
    const auto moved =
        is_aside ? memory->forgetting().bring_back(message) : memory->forgetting().set_aside(message);
    EXPECT_EQ(moved.size(), (is_aside ? foreseen.shown : foreseen.hidden).size());
  }
};

TEST_F(ValidityTest, SettlingNearEachChangeLeavesNoWindowWrong) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must be repeatable.
  const auto any_time = [&] { return at("2020-01-01") + std::chrono::days(random() % 40); };
  const auto any_attribute = [&] { return random() % 4 == 0 ? "city" : "employer"; };
  const auto any_message = [&] { return "m" + std::to_string(random() % 30); };
  std::vector<std::string> ids;
  for (int change = 0; change < 600; ++change) {
    auto fact = ids.empty() ? std::nullopt : memory->knowledge().find(ids[random() % ids.size()]);
    const auto kind = fact ? random() % 8 : 0;
    if (kind <= 2) {
      const auto stored = memory->knowledge().store({.subject = "user",
                                                     .attribute = any_attribute(),
                                                     .content = "value " + std::to_string(random() % 9),
                                                     .valid_from = any_time(),
                                                     .provenance = from(any_message())});
      if (stored) {
        ids.push_back(stored->fact.id);
      }
    } else if (kind == 3) {
      fact->attribute = any_attribute();
      fact->valid_from = any_time();
      fact->valid_until.reset();
      std::ignore = memory->knowledge().correct(*fact);
    } else if (kind == 4) {
      memory->knowledge().close(fact->id, any_time());
    } else if (kind == 5) {
      memory->knowledge().reopen(fact->id);
    } else if (kind == 6) {
      set_aside_or_bring_back(any_message());
    } else {
      memory->forgetting().erase({fact->id});
    }
    ASSERT_THAT(unsettled_windows(brain->database(), 0), testing::IsEmpty())
        << "change " << change << ", kind " << kind;
  }
}

}  // namespace
}  // namespace engine::memory

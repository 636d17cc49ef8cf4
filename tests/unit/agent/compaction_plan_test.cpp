#include "agent/context/compaction_plan.hpp"

#include <random>

#include <gmock/gmock.h>

#include "agent/context/shown_history.hpp"

namespace engine::agent {
namespace {

void add(journal::History& history, Role role, std::vector<Block> content, std::int64_t context_tokens = 0) {
  history.entries.push_back(
      {std::make_shared<Message>(Message{.role = role, .content = std::move(content)}), context_tokens});
}

void add_round(journal::History& history, std::size_t calls, std::size_t result_bytes) {
  add(history, Role::assistant,
      std::vector<Block>(calls, ToolCall{.id = "id", .input = {{"path", "a.txt"}}}));
  for (std::size_t result = 0; result < calls; ++result) {
    add(history, Role::tool, {ToolResult{"id", {.text = std::string(result_bytes, 'x')}}});
  }
}

std::string shown_text(const journal::History& history) {
  std::string text;
  for (const auto& message : shown_messages(history)) {
    text += text_of(*message);
    for (const ContextBlock* block : blocks_of<ContextBlock>(*message)) {
      text += block->text;
    }
  }
  return text;
}

TEST(CompactionPlan, ClearsResultsBeforeItSummarises) {
  journal::History history;
  add(history, Role::user, {TextBlock{"go"}});
  for (int round = 0; round < 10; ++round) {
    add_round(history, 1, 4000);
  }
  const journal::ContextView view = plan_compaction(history, 10'000, {"turn"}).view;
  EXPECT_EQ(view.first_kept, 0);
  EXPECT_GT(view.cleared_before, 0);
  EXPECT_EQ(view.rewritten_before, history.end());
}

TEST(CompactionPlan, LeavesAHistoryAloneWhenNothingWouldHelp) {
  journal::History history;
  add(history, Role::user, {TextBlock{std::string(100'000, 'x')}});
  EXPECT_EQ(plan_compaction(history, 1000, {"turn"}).view, history.view);
}

TEST(CompactionPlan, TrustsTheProvidersCountUntilTheHistoryIsRewritten) {
  journal::History history;
  add(history, Role::user, {TextBlock{"go"}});
  add(history, Role::assistant, {TextBlock{"done"}}, 9000);
  EXPECT_EQ(measure(history, 100).tokens, 9000);
  history.view.rewritten_before = history.end();
  EXPECT_LT(measure(history, 100).tokens, 200);
}

TEST(CompactionPlan, AnyHistoryFitsKeepsWholeRoundsAndItsFirstAndLastRequest) {
  constexpr std::int64_t budget = 8000;
  for (unsigned seed = 0; seed < 6; ++seed) {
    std::mt19937 chance(seed);
    journal::History history;
    std::string last_request = "the first request";
    add(history, Role::user, {TextBlock{last_request}});
    for (int step = 0; step < 100; ++step) {
      if (chance() % 4 == 0) {
        last_request = std::to_string(step) + std::string(chance() % 2000, 'r');
        add(history, Role::assistant, {TextBlock{std::string(chance() % 4000, 'a')}});
        add(history, Role::user, {TextBlock{last_request}});
      } else {
        add_round(history, 1 + chance() % 5, chance() % (chance() % 5 == 0 ? 60'000 : 2000));
      }
      if (measure(history, 0).tokens > budget) {
        CompactionPlan plan = plan_compaction(history, budget, {"turn"});
        plan.view.summary.assign(plan.summary_bytes, 's');
        history.change_view(plan.view);
      }
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", step " << step);
      ASSERT_LE(measure(history, 0).tokens, budget);
      ASSERT_NE(history.entries.front().message->role, Role::tool);
      ASSERT_TRUE(shown_text(history).contains("the first request") &&
                  shown_text(history).contains(last_request));
    }
  }
}

}  // namespace
}  // namespace engine::agent

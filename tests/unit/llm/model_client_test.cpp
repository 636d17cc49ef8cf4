#include "llm/model_client.hpp"

#include "base/event_loop.hpp"
#include "brain/brain.hpp"
#include "llm/ledger.hpp"
#include "net/http_client.hpp"
#include "security/secrets.hpp"
#include "support/manual_clock.hpp"
#include "support/recording_sink.hpp"
#include "support/scratch_folder.hpp"
#include "wire_support.hpp"

namespace engine::llm {
namespace {

using testing::HasSubstr;

class ModelClientTest : public testing::Test {
 protected:
  Result<std::unique_ptr<ModelClient>> create() {
    return ModelClient::create(settings, table, {http, brain->database(), clock, sink, secrets});
  }
  Message ask(const std::vector<Message>& history) {
    return assistant(
        loop.run(create().value()->complete(request_with(history), nullptr, {})).value().content);
  }
  void write_script(std::string_view script) {
    settings.script_path = folder.path() / "script.json";
    write_private_file(settings.script_path, script).value();
  }

  EventLoop loop;
  ScratchFolder folder;
  WorkerPool workers;
  RecordingSink sink;
  security::Secrets secrets;
  ManualClock clock;
  std::unique_ptr<brain::Brain> brain =
      brain::Brain::open(folder.path() / "brain.sqlite", workers, sink).value();
  net::HttpClient http{loop.executor()};
  LlmSettings settings{.provider = Provider::scripted};
  ModelTable table;
};

TEST_F(ModelClientTest, NamesEverySettingThatIsMissing) {
  settings = {.provider = Provider::openai_compatible, .light_model = "gemini:flash", .max_usd_per_day = 1};
  const std::string message = create().error().message;
  for (const char* named : {"LLM_MODEL", "LLM_BASE_URL", "GEMINI_API_KEY", "prices of gemini:flash"}) {
    EXPECT_THAT(message, HasSubstr(named));
  }
}

TEST_F(ModelClientTest, ScriptedRunsACommandAndReportsIt) {
  const Message first = ask({user("! ls -l")});
  const ToolCall& made = *blocks_of<ToolCall>(first).at(0);
  EXPECT_EQ(made.name + dump(made.input), R"(bash{"command":"ls -l"})");
  EXPECT_THAT(text_of(ask({user("! ls -l"), first, result(made.id, {.text = "total 0"})})),
              testing::AllOf(HasSubstr("scripted"), HasSubstr("total 0")));
  EXPECT_THAT(text_of(ask({user("hello")})), HasSubstr("no model was called"));
  EXPECT_EQ(sink.reports.back().kind, "model_call");
}

TEST_F(ModelClientTest, AScriptGoesOnFromTheHistoryEvenWhenItsStartIsGone) {
  write_script(
      "\xEF\xBB\xBF"
      R"([{"tool_calls":[{"name":"find"}]}, "two words", {"text":"three"}])");
  const Message first = ask({user("go")});
  const Message second = ask({user("go"), first, result(blocks_of<ToolCall>(first).at(0)->id)});
  EXPECT_EQ(text_of(second), "two words");
  const Message third = ask({second, user("on")});
  EXPECT_EQ(text_of(third), "three");
  EXPECT_THAT(text_of(ask({third, user("on")})), HasSubstr("no more entries"));
}

TEST_F(ModelClientTest, ABadScriptIsRefusedByField) {
  write_script(R"(["fine", {"tool_calls":[{"input":{}}]}])");
  EXPECT_THAT(create().error().message, HasSubstr("[1].tool_calls[0].name"));
}

TEST_F(ModelClientTest, AnObserversExceptionReachesTheCaller) {
  struct FullDisk : ReplyObserver {
    void on_pieces(std::vector<ReplyPiece> /*pieces*/) override { throw brain::StorageError("disk full"); }
    void on_retry(event::ModelRetry /*retry*/) override {}
  } observer;
  EXPECT_THROW(std::ignore = loop.run(create().value()->complete(request_with({user("hi")}), &observer, {})),
               brain::StorageError);
}

TEST_F(ModelClientTest, TheDailyCapSurvivesARestartAndEndsAtMidnight) {
  settings.max_usd_per_day = 1;
  Ledger(brain->database(), clock).record({}, "p:m", {.cost_usd = 1.0});
  const auto model_client = create().value();
  const auto complete = [&] {
    return loop.run(model_client->complete(request_with({user("hi")}), nullptr, {}));
  };
  EXPECT_EQ(complete().error().code, ErrorCode::budget_exceeded);
  clock.time += std::chrono::hours(12);
  EXPECT_TRUE(complete());
}

TEST_F(ModelClientTest, TotalsKeepAnUnknownCostUnknown) {
  brain::Database& database = brain->database();
  Ledger ledger(database, clock);
  ledger.record({.task_id = "a"}, "p:priced", {.input_tokens = 1, .cost_usd = 0.25});
  ledger.record({.task_id = "b"}, "p:priced", {.input_tokens = 2, .cost_usd = 0.5});
  clock.time += std::chrono::hours(24);
  ledger.record({.task_id = "b"}, "p:other", {.input_tokens = 4, .cost_usd = std::nullopt});

  const auto totals = [&](const UsageQuery& query) {
    std::string all;
    for (const auto& [key, calls, usage] : usage_totals(database, query)) {
      all += fmt::format("{} {} {} {};", key, calls, usage.input_tokens, usage.cost_usd.value_or(-1));
    }
    return all;
  };
  EXPECT_EQ(totals({}), "2026-12-25 2 3 0.75;2026-12-26 1 4 -1;");
  EXPECT_EQ(totals({.group = UsageGroup::model, .task_id = "b"}), "p:other 1 4 -1;p:priced 1 2 0.5;");
  forget_task_usage(database, "b");
  EXPECT_EQ(totals({.group = UsageGroup::task, .last_day = "2026-12-25"}), " 1 2 0.5;a 1 1 0.25;");
}

TEST(Cost, ChargesEachKindOfTokenAtItsRate) {
  const Usage usage{.input_tokens = 1'000'000,
                    .output_tokens = 100'000,
                    .cache_hit_tokens = 500'000,
                    .cache_write_tokens = 200'000};
  Prices prices{.rates = {.input = 2, .output = 10, .cache_read = 0.2, .cache_write = 2.5}};
  EXPECT_DOUBLE_EQ(*cost_of(usage, prices), 0.6 + 1 + 0.1 + 0.5);
  prices.long_rates = Rates{.input = 4, .output = 20};
  prices.long_above = 200'000;
  EXPECT_DOUBLE_EQ(*cost_of(usage, prices), 4 + 2);
  EXPECT_EQ(cost_of(usage, std::nullopt), std::nullopt);
}

}  // namespace
}  // namespace engine::llm

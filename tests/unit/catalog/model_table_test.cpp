#include "catalog/model_table.hpp"

#include <gmock/gmock.h>

#include "base/embedded.hpp"

namespace engine::catalog {
namespace {

Result<ModelTable> table_of(std::string_view text) {
  return parse_model_table(parse_json(text).value());
}

ModelTable stock_table() {
  return table_of(embedded_file("catalog/models.json")).value();
}

TEST(ModelTable, EachMakersDefaultHasAWindowAndPrices) {
  const ModelTable table = stock_table();
  for (const char* provider : {"anthropic", "openai", "gemini"}) {
    const ModelEntry entry = table.describe(provider, {table.default_models.at(provider)});
    EXPECT_TRUE(entry.context_window && entry.prices) << provider;
  }
}

TEST(ModelTable, SpecificEntriesWinAndUnknownModelsHaveNoPrice) {
  const ModelTable table = stock_table();
  EXPECT_EQ(table.describe("anthropic", {"claude-haiku-4-5-20251001"}).thinking, ThinkingStyle::budget);
  const ModelEntry unknown = table.describe("anthropic", {"claude-sonnet-5-99"});
  EXPECT_EQ(unknown.thinking, ThinkingStyle::effort);
  EXPECT_FALSE(unknown.prices);
}

TEST(ModelTable, AnOverlayChangesOnlyWhatItNames) {
  ModelTable table = stock_table();
  table.overlay(table_of(R"({"models": {"claude-sonnet-5-5": {"prices": {"input": 7, "output": 9}},
                                        "llava*": {"media": []}}})")
                    .value());
  const ModelEntry entry = table.describe("anthropic", {"claude-sonnet-5-5"});
  EXPECT_EQ(entry.prices_at(Time())->rates.input, 7);
  EXPECT_EQ(entry.context_window, 1'000'000);
  EXPECT_TRUE(table.describe("openai_compatible", {"llava:7b"}).media->empty());
}

TEST(ModelTable, ErrorsNameTheField) {
  for (const auto& [entry, field] : std::map<std::string, std::string>{
           {R"({"prices": {"input": 1}})", "models.m.prices.output"},
           {R"({"prices": {"input": 1, "output": 1, "long": {"input": 2, "output": 2}}})",
            "prices.long.above"},
           {R"({"context_window": "big"})", "models.m.context_window"},
           {R"({"prices": [{"input": 1, "output": 1, "from": "soon"}]})", "models.m.prices[0].from"},
           {R"({"efforts": ["extreme"]})", "models.m.efforts"},
           {R"({"media": ["smell"]})", "models.m.media"},
           {"3", "models.m"}}) {
    EXPECT_THAT(table_of(R"({"models": {"m": )" + entry + "}}").error().message, testing::HasSubstr(field));
  }
}

}  // namespace
}  // namespace engine::catalog

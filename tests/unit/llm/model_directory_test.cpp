#include "llm/model_directory.hpp"

#include <gmock/gmock.h>

#include "base/embedded.hpp"
#include "catalog/model_table.hpp"
#include "llm/endpoints.hpp"
#include "support/manual_clock.hpp"

namespace engine::llm {
namespace {

class ModelDirectoryTest : public testing::Test {
 protected:
  Model find(std::string_view name) { return ModelDirectory(settings, table, clock).find(name); }
  net::HttpRequest request_to(std::string_view name) {
    const Model model = find(name);
    return http_request(settings, model, model.usual_wire, "");
  }

  ManualClock clock;
  LlmSettings settings;
  ModelTable table =
      catalog::parse_model_table(parse_json(embedded_file("catalog/models.json")).value()).value();
};

TEST_F(ModelDirectoryTest, ReadsProviderPrefixesButNotTags) {
  settings = {.provider = Provider::openai_compatible, .model = "qwen3:8b"};
  EXPECT_EQ(find("").facts.origin, "openai_compatible:qwen3:8b");
  EXPECT_EQ(find("anthropic:x").provider, Provider::anthropic);
  EXPECT_EQ(find("gemini:").facts.name, table.default_models.at("gemini"));
}

TEST_F(ModelDirectoryTest, AModelThatNoTableListsHasItsFamilysLimitsAndNoPrice) {
  for (const char* name : {"anthropic:claude-sonnet-5-99", "openai:gpt-6.9-sol", "gemini:gemini-9-neon",
                           "bedrock:us.anthropic.claude-opus-9-20300101-v1:0"}) {
    const ModelFacts facts = find(name).facts;
    EXPECT_GT(facts.context_window, 900'000) << name;
    EXPECT_EQ(facts.output_allowance, 64'000) << name;
    EXPECT_FALSE(facts.prices) << name;
  }
}

TEST_F(ModelDirectoryTest, DatedAndCloudIdsAreTheCanonicalModel) {
  const double price = find("anthropic:claude-haiku-4-5").facts.prices.value().rates.input;
  for (const auto& [name, factor] :
       std::map<std::string, double>{{"anthropic:claude-haiku-4-5-20251001", 1},
                                     {"vertex:claude-haiku-4-5@20251001", 1},
                                     {"azure:claude-haiku-4-5", 1},
                                     {"bedrock:global.anthropic.claude-haiku-4-5-20251001-v1:0", 1},
                                     {"bedrock:eu.anthropic.claude-haiku-4-5-20251001-v1:0", 1.1}}) {
    const ModelFacts facts = find(name).facts;
    EXPECT_EQ(facts.context_window, 200'000) << name;
    EXPECT_EQ(facts.thinking, ThinkingStyle::budget) << name;
    EXPECT_DOUBLE_EQ(facts.prices.value().rates.input, price * factor) << name;
  }
  EXPECT_TRUE(find("azure:gpt-6.1-sol-2026-09-29").facts.prices);
}

TEST_F(ModelDirectoryTest, ARouterSharesAModelsLimitsButNotItsPrices) {
  const ModelFacts routed = find("openai_compatible:anthropic/claude-haiku-4.5").facts;
  EXPECT_EQ(routed.context_window, 200'000);
  EXPECT_FALSE(routed.prices);
  EXPECT_FALSE(find("openai_compatible:openai/gpt-oss-120b").facts.max_output_tokens);
}

TEST_F(ModelDirectoryTest, GeminiFlashCostsMoreFrom2027) {
  clock.time = parse_iso("2026-12-31T23:59:59").value();
  EXPECT_EQ(find("gemini:gemini-3.8-flash").facts.prices.value().rates.output, 3.75);
  clock.time += std::chrono::seconds(1);
  EXPECT_EQ(find("vertex:gemini-3.8-flash").facts.prices.value().rates.output, 7.5);
}

TEST_F(ModelDirectoryTest, TheAllowanceMakesRoomForThinkingWithinTheLimits) {
  table = {.models = {{"*", {.thinking = ThinkingStyle::effort}}, {"small", {.max_output_tokens = 8000}}}};
  EXPECT_EQ(find("any").facts.output_allowance, 16'384);
  EXPECT_EQ(find("small").facts.output_allowance, 8000);
  settings.max_tokens = 4096;
  EXPECT_EQ(find("any").facts.output_allowance, 4096);
  EXPECT_EQ(find("any").facts.thinking_output_allowance, 16'384);
  EXPECT_EQ(find("small").facts.thinking_output_allowance, 8000);
  settings.context_window = 4096;
  EXPECT_EQ(find("any").facts.output_allowance, 2048);
}

TEST_F(ModelDirectoryTest, ARevealedWindowHoldsForAnHour) {
  ModelDirectory directory(settings, table, clock);
  directory.record_context_window("openai:local", 8192);
  EXPECT_EQ(directory.find("local").facts.context_window, 8192);
  clock.time += std::chrono::hours(1);
  EXPECT_EQ(directory.find("local").facts.context_window, 128'000);
}

TEST_F(ModelDirectoryTest, BuildsAddressesAndKeysByVersion) {
  const ProviderAccess access{"key", "http://127.0.0.1:1/"};
  settings = {.access = {{Provider::gemini, access}, {Provider::anthropic, access}},
              .anthropic_version = "2026-10-21"};
  EXPECT_EQ(request_to("gemini:models/a/../b?").url,
            "http://127.0.0.1:1/v1beta/models/a%2F..%2Fb%3F:streamGenerateContent?alt=sse");
  EXPECT_EQ(net::header_value(request_to("anthropic:x").headers, "authorization"), "Bearer key");
}

TEST_F(ModelDirectoryTest, EachCloudHasItsOwnHosts) {
  settings.clouds = {.aws_region = "us-east-1", .google_project = "p", .azure_resource = "r"};
  EXPECT_EQ(request_to("bedrock:").url, "https://bedrock-mantle.us-east-1.api.aws/anthropic/v1/messages");
  EXPECT_EQ(request_to("bedrock:us.anthropic.claude-sonnet-5-5").url,
            "https://bedrock-runtime.us-east-1.amazonaws.com/anthropic/v1/messages");
  EXPECT_EQ(request_to("azure:claude-sonnet-5-5").url,
            "https://r.services.ai.azure.com/anthropic/v1/messages");
  EXPECT_EQ(request_to("azure:chat").url, "https://r.openai.azure.com/openai/v1/responses");
  for (const auto& [location, host] :
       std::map<std::string, std::string>{{"global", "aiplatform.googleapis.com"},
                                          {"eu", "aiplatform.eu.rep.googleapis.com"},
                                          {"us-east5", "us-east5-aiplatform.googleapis.com"}}) {
    settings.clouds.google_location = location;
    EXPECT_THAT(request_to("vertex:").url,
                testing::StartsWith(fmt::format("https://{}/v1/projects/p/locations/{}/", host, location)));
  }
}

}  // namespace
}  // namespace engine::llm

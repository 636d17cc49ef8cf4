#include "security/secrets.hpp"

#include <thread>

#include <gtest/gtest.h>

#include "base/bytes.hpp"
#include "security/samples.hpp"

namespace engine::security {
namespace {

const std::string mask = "[REDACTED:engine-credential]";

class OwnSecrets : public testing::Test {
 protected:
  OwnSecrets() { secrets.add(" " + engine_key + "\n"); }

  Secrets secrets;
};

TEST_F(OwnSecrets, MasksOnlyTheEnginesCredentials) {
  const std::string rest = " ﬁ\u200C ghp_" + material(36);
  EXPECT_EQ(secrets.mask("x" + engine_key + engine_key + rest), "x" + mask + mask + rest);
  EXPECT_EQ(secrets.mask("ｓ\u200B" + engine_key.substr(1) + "!"), mask + "!");
}

TEST_F(OwnSecrets, OverlappingCredentialsLeaveNothing) {
  secrets.add("the-Engine-7Qx-and-more");
  EXPECT_EQ(secrets.mask(engine_key + "-and-more."), mask + ".");
}

TEST_F(OwnSecrets, IgnoresAShortValue) {
  secrets.add("not-needed");
  secrets.add("");
  EXPECT_EQ(secrets.mask("a key is not-needed"), "a key is not-needed");
  EXPECT_FALSE(secrets.found_in("a key is not-needed"));
}

TEST_F(OwnSecrets, CoversJsonValuesAndNames) {
  for (json::value value : {json::value{{"a", {1, engine_key}}}, json::value{{engine_key, true}}}) {
    EXPECT_TRUE(secrets.found_in(value));
    secrets.mask(value);
    EXPECT_FALSE(secrets.found_in(value));
    EXPECT_TRUE(contains_mask(dump(value)));
  }
}

TEST_F(OwnSecrets, TheGuardSeesThroughDisguises) {
  std::string hidden = "s";
  for (int count = 0; count < 100; ++count) {
    hidden += "\u200B\x01";
  }
  std::vector<std::string> disguises{hidden + engine_key.substr(1), "ｓ３" + engine_key.substr(2),
                                     "?k=s3-Own%5fKey%2Bof%2Fthe-Engine-7Q%78",
                                     to_hex(engine_key).insert(8, " \n")};
  for (const std::string lead : {"", "a", "ab"}) {
    disguises.push_back(to_base64(lead + engine_key + "\n").insert(20, "\r\n"));
    disguises.push_back(to_base64url(lead + engine_key));
  }
  for (const auto& text : disguises) {
    EXPECT_TRUE(secrets.found_in(text)) << text;
    json::value value(text);
    secrets.mask_disguised(value);
    EXPECT_EQ(value, json::value(mask));
  }
}

TEST_F(OwnSecrets, TheGuardPassesOtherText) {
  for (const auto& text : ordinary_samples()) {
    EXPECT_FALSE(secrets.found_in(text + "%")) << text;
  }
  EXPECT_FALSE(secrets.found_in(engine_key.substr(0, engine_key.size() - 1)));
}

TEST_F(OwnSecrets, CanGrowWhileOthersRead) {
  const std::jthread reader([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      ASSERT_EQ(secrets.mask(engine_key), mask);
    }
  });
  for (int index = 0; index < 200; ++index) {
    const std::string token = "connector-token-" + std::to_string(index);
    secrets.add(token);
    ASSERT_EQ(secrets.mask(token), mask);
  }
}

TEST(Masks, SourceCodeIsNotAMask) {
  for (const auto* text :
       {"[REDACTED]", "f\"[REDACTED:{kind}]\"", "[REDACTED:kind]", "[REDACTED:jwt", "REDACTED"}) {
    EXPECT_FALSE(contains_mask(text)) << text;
  }
  EXPECT_TRUE(contains_mask("[REDACTED:x] [REDACTED:jwt]"));
}

}  // namespace
}  // namespace engine::security

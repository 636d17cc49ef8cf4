#include "security/fernet.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "base/bytes.hpp"

namespace engine::security {
namespace {

using testing::HasSubstr;

// The test vectors of the Fernet specification.
const std::string spec_key = "cw_0x689RpI-jtRR7oE8h_eQsKImvJapLeSbXpwF4e4=";
const std::string spec_token =
    "gAAAAAAdwJ6wAAECAwQFBgcICQoLDA0ODy021cpGVWKZ_eEwCGM4BLLF_5CV9dOPmrhuVUPgJobwOz7JcbmrR64jVmpU4IwqDA==";

TEST(Fernet, MatchesTheSpecification) {
  const auto fernet = Fernet::from_keys(spec_key).value();
  const std::string iv{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  EXPECT_EQ(fernet.encrypt("hello", parse_iso("1985-10-26T01:20:00-07:00").value(), iv), spec_token);
  EXPECT_EQ(fernet.decrypt(spec_token).value(), "hello");
}

TEST(Fernet, RefusesTheSpecificationsInvalidTokens) {
  const auto fernet = Fernet::from_keys(spec_key).value();
  for (const auto& [token, cause] : std::vector<std::pair<std::string, std::string>>{
           {"gAAAAAAdwJ6xAAECAwQFBgcICQoLDA0OD3HkMATM5lFqGaerZ-fWPAl1-"
            "szkFVzXTuGb4hR8AKtwcaX1YdykQUFBQUFBQUFBQQ==",
            "token is damaged"},
           {"gAAAAAAdwJ6xAAECAwQFBgcICQoLDA0OD3HkMATM5lFqGaerZ-fWPA==", "not a Fernet token"},
           {"%%%%%%%%%%%%%AECAwQFBgcICQoLDA0OD3HkMATM5lFqGaerZ-fWPAl1-szkFVzXTuGb4hR8AKtwcaX1YdykRtfsH-"
            "p1YsUD2Q==",
            "not a Fernet token"},
           {"gAAAAAAdwJ6xAAECAwQFBgcICQoLDA0OD3HkMATM5lFqGaerZ-fWPOm73QeoCk9uGib28Xe5vz6oxq5nmxbx_"
            "v7mrfyudzUm",
            "not a Fernet token"},
           {"gAAAAAAdwJ6xAAECAwQFBgcICQoLDA0ODz4LEpdELGQAad7aNEHbf-"
            "JkLPIpuiYRLQ3RtXatOYREu2FWke6CnJNYIbkuKNqOhw==",
            "padding"},
           {"gAAAAAAdwJ6xBQECAwQFBgcICQoLDA0OD3HkMATM5lFqGaerZ-"
            "fWPAkLhFLHpGtDBRLRTZeUfWgHSv49TF2AUEZ1TIvcZjK1zQ==",
            "padding"},
       }) {
    EXPECT_THAT(fernet.decrypt(token).error().message, HasSubstr(cause)) << token;
  }
}

TEST(Fernet, RefusesAnyChangedOrMissingByte) {
  const auto fernet = Fernet::from_keys(spec_key).value();
  const std::string bytes = from_base64(spec_token).value();
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::string changed = bytes;
    changed[at] ^= 1;
    EXPECT_FALSE(fernet.decrypt(to_base64url(changed)));
    EXPECT_FALSE(fernet.decrypt(to_base64url(bytes.substr(0, at))));
  }
}

RC_GTEST_PROP(Fernet, TheNewestKeyEncryptsAndAnyDecrypts, (const std::string& plaintext)) {
  const std::string new_key = Fernet::generate_key();
  const auto both = Fernet::from_keys(new_key + ", " + spec_key + "\n").value();
  const std::string token = both.encrypt(plaintext, Time());
  RC_ASSERT(Fernet::from_keys(new_key)->decrypt(token).value() == plaintext);
  RC_ASSERT(!Fernet::from_keys(spec_key)->decrypt(token).has_value());
  RC_ASSERT(both.decrypt(spec_token).value() == "hello");
  RC_ASSERT(both.encrypt(plaintext, Time()) != token);
}

TEST(Fernet, SaysWhichKeyIsWrong) {
  EXPECT_THAT(Fernet::from_keys("").error().message, HasSubstr("the key holds 0 bytes"));
  EXPECT_THAT(Fernet::from_keys(spec_key + ",c2hvcnQ=").error().message, HasSubstr("key 2 holds 5 bytes"));
  EXPECT_THAT(Fernet::from_keys("not a key!").error().message, HasSubstr("is not base64url"));
}

}  // namespace
}  // namespace engine::security

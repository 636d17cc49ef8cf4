#include "security/json_stream_redactor.hpp"

#include <gtest/gtest.h>

#include "base/bytes.hpp"
#include "security/redactor.hpp"

namespace engine::security {
namespace {

class JsonStream : public testing::Test {
 protected:
  JsonStream() { secrets.add("held/credential-0123456789"); }

  std::string streamed(std::string_view text, std::size_t piece_size) {
    JsonStreamRedactor redactor(secrets, Redactor(secrets).rules());
    std::string shown;
    for (std::size_t start = 0; start < text.size(); start += piece_size) {
      shown += redactor.push(text.substr(start, piece_size));
    }
    return shown;
  }

  Secrets secrets;
};

TEST_F(JsonStream, AddsUpToTheRedactedObjectHoweverItIsSplit) {
  const std::string text =
      R"({ "a": "x\n\u0068eld\/credential-0123456789 é\ud83d\ude00\"", "password": "tr0ub4dor&3",
      "list": [1, -25, true, null, {}, [], "", {"held/credential-0123456789": "k"}], "z": {"y": false}} )";
  json::value whole = parse_json(text).value();
  Redactor(secrets).redact(whole);
  ASSERT_FALSE(dump(whole).contains("0123456789") || dump(whole).contains("tr0ub4dor"));
  for (std::size_t piece_size = 1; piece_size <= text.size(); ++piece_size) {
    ASSERT_EQ(streamed(text, piece_size), dump(whole)) << piece_size;
  }
}

TEST_F(JsonStream, FallsSilentAtADisguisedCredentialOrBadSyntax) {
  EXPECT_EQ(streamed(R"({"a": "echo )" + to_base64("held/credential-0123456789") + R"( b", "c": 1})", 1),
            R"({"a":"echo )");
  EXPECT_EQ(streamed(R"({"a": 1, oops, "b": 2})", 1), R"({"a":1)");
  EXPECT_EQ(streamed(R"("text")", 1), "");
  EXPECT_EQ(streamed("[1]", 1), "");
}

}  // namespace
}  // namespace engine::security

#include "security/redactor.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "security/result_secrets.hpp"
#include "security/samples.hpp"
#include "security/stream_redactor.hpp"

namespace engine::security {
namespace {

class Redaction : public testing::Test {
 protected:
  Redaction() { secrets.add(engine_key); }

  std::string in_pieces(std::string_view text, const std::function<std::size_t()>& next_size) {
    std::string out;
    while (!text.empty()) {
      const auto piece = text.substr(0, next_size());
      out += stream.push(piece);
      text.remove_prefix(piece.size());
    }
    return out + stream.finish();
  }

  Secrets secrets;
  Redactor redactor{secrets};
  StreamRedactor stream{redactor};
};

std::vector<std::string> all_samples() {
  auto texts = ordinary_samples();
  for (const auto& sample : secret_samples()) {
    texts.push_back(sample.text());
  }
  return texts;
}

TEST_F(Redaction, ReplacesTheSecretAndNothingElse) {
  for (const auto& sample : secret_samples()) {
    const std::string redacted = redactor.redact(sample.text());
    EXPECT_EQ(redacted, sample.before + "[REDACTED:" + sample.kind + "]" + sample.after);
    EXPECT_TRUE(contains_mask(redacted)) << redacted;
    EXPECT_EQ(redactor.redact(redacted), redacted);
  }
}

TEST_F(Redaction, LeavesOrdinaryTextByteForByte) {
  for (const auto& text : ordinary_samples()) {
    EXPECT_EQ(redactor.redact(text), text);
  }
}

TEST_F(Redaction, FindsACredentialInsideAWord) {
  EXPECT_EQ(redactor.redact("x" + engine_key + "y"), "x[REDACTED:engine-credential]y");
}

TEST_F(Redaction, AKnownValueLeavesNothingOfALongerSecretThatItStarts) {
  secrets.add(material(12));
  EXPECT_EQ(redactor.redact("token=" + material(30)), "token=[REDACTED:secret]");
}

TEST_F(Redaction, ProseAndMemoryTrustGuessesLess) {
  const std::string key = "ghp_" + material(36);
  const std::string guesses = " password=hunter2 token=" + material(20);
  EXPECT_EQ(redactor.for_prose().redact(key + guesses), "[REDACTED:github-token]" + guesses);
  EXPECT_EQ(redactor.for_memory().redact(key + guesses),
            "[REDACTED:github-token] password=[REDACTED:password] token=" + material(20));
}

TEST_F(Redaction, ProseMasksAWordFromAResultOnlyAfterItsName) {
  ResultSecrets results;
  results.add(std::make_shared<std::string>("DB_PASSWORD=sunshine, and a README about moonlight"));
  EXPECT_EQ(redactor.for_prose().after(results).redact("sunshine: PASSWORD=sunshine PASSWORD=moonlight"),
            "sunshine: PASSWORD=[REDACTED:password] PASSWORD=moonlight");
}

TEST_F(Redaction, PrefersTheLongerOfTwoCredentials) {
  secrets.add(engine_key + "-and-more");
  EXPECT_EQ(redactor.redact(engine_key + "-and-more"), "[REDACTED:engine-credential]");
}

TEST_F(Redaction, ReadsAMemberAsAnAssignment) {
  json::value value = {{"password", "hunter2"},
                       {"headers", {{"Authorization", "Basic dXNlcjpwYXNz"}}},
                       {"list", {1, "ghp_" + material(36)}},
                       {"key", "user-42-theme"},
                       {"ghp_" + material(36), 1},
                       {"ghp_" + material(37), 2}};
  redactor.redact(value);
  EXPECT_EQ(
      dump(value),
      R"({"password":"[REDACTED:password]","headers":{"Authorization":"Basic [REDACTED:authorization]"},)"
      R"("list":[1,"[REDACTED:github-token]"],"key":"user-42-theme",)"
      R"("[REDACTED:github-token]":1,"[REDACTED:github-token]5":2})");
}

TEST_F(Redaction, ACommandCannotHideInAMaskOfAPrompt) {
  EXPECT_EQ(redactor.redact_words("echo \"password=\"a1b2c3;make"),
            "echo \"password=\"[REDACTED:password];make");
  EXPECT_EQ(redactor.redact_words(armour("BEGIN") + "\nmake clean\n" + material(64)),
            armour("BEGIN") + "\nmake clean\n[REDACTED:private-key]");
  json::value input = {{"command", "curl -H 'Authorization: Bearer " + material(30) + "' $URL"},
                       {"pwd", "hunter2"}};
  redactor.redact_words(input);
  EXPECT_EQ(dump(input), R"({"command":"curl -H 'Authorization: Bearer [REDACTED:authorization]' $URL",)"
                         R"("pwd":"[REDACTED:password]"})");
}

TEST_F(Redaction, FindsSecretsAnywhereInALargeText) {
  std::string text;
  std::string expected;
  for (int line = 0; line < 3000; ++line) {
    text += "é\u200B ｇhp_" + material(36) + "\n";
    expected += "é\u200B [REDACTED:github-token]\n";
  }
  EXPECT_EQ(redactor.redact(text), expected);
}

TEST_F(Redaction, AStreamAgreesAtEverySplit) {
  for (const std::string& text : all_samples()) {
    const std::string whole = redactor.redact(text);
    for (std::size_t split = 0; split <= text.size(); ++split) {
      std::string out = stream.push(text.substr(0, split));
      out += stream.push(text.substr(split));
      ASSERT_EQ(out + stream.finish(), whole) << "split at " << split;
    }
    EXPECT_EQ(in_pieces(text, [] { return 1; }), whole);
  }
}

RC_GTEST_FIXTURE_PROP(Redaction, AStreamOfMixedFragmentsAgrees, ()) {
  const auto samples = all_samples();
  const std::vector<std::string> glue{"", "", " ", "\n", ".", "\u200B", "ﬆ", "\xE2\x80", "token=", "\""};
  std::string text;
  for (int count = *rc::gen::inRange(1, 20); count > 0; --count) {
    const std::string sample = *rc::gen::elementOf(samples);
    const auto cut = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, 2 * sample.size()));
    text += sample.substr(0, cut) + *rc::gen::elementOf(glue);
  }
  RC_ASSERT(in_pieces(text, [] { return *rc::gen::inRange<std::size_t>(1, 30); }) == redactor.redact(text));
}

TEST_F(Redaction, AStreamHoldsNoOrdinaryDelta) {
  for (const std::string delta : {"Hello", " that", " one", " w123", " a ", "password: ", "see ", "task", ".",
                                  "\n", "你好", " ❤\uFE0F", " Bearer ", "of ", "skill", " 3d23a9e"}) {
    EXPECT_EQ(stream.push(delta), delta);
  }
}

TEST_F(Redaction, AStreamReleasesAFalseStartAtOnce) {
  EXPECT_EQ(stream.push("a sk"), "a ");
  EXPECT_EQ(stream.push("y"), "sky");
}

TEST_F(Redaction, AStreamDoesNotShowWhetherAGuessAtASecretIsRight) {
  const std::string passphrase = "quiet-harbour under nine lanterns";
  secrets.add(passphrase);
  const auto released_sizes = [&](const std::string& guess) {
    std::vector<std::size_t> sizes;
    for (const char byte : guess + "## and so on") {
      sizes.push_back(stream.push(std::string(1, byte)).size());
    }
    stream.finish();
    return sizes;
  };
  for (const std::string& secret : {std::string(engine_key), passphrase}) {
    for (std::size_t known = 3; known + 1 < std::min<std::size_t>(secret.size(), 32); ++known) {
      if (secret[known] != ' ') {
        EXPECT_EQ(released_sizes(secret.substr(0, known + 1)), released_sizes(secret.substr(0, known) + "#"))
            << secret.substr(0, known);
      }
    }
  }
}

TEST_F(Redaction, AStreamHoldsABoundedTail) {
  for (const auto& [start, filler] : std::vector<std::pair<std::string, std::string>>{
           {"s", "\u200B"}, {"eyJ", "a"}, {"token=", "a"}, {"x://u:", "a"}, {armour("BEGIN"), " "}}) {
    std::size_t pushed = start.size();
    std::size_t released = stream.push(start).size();
    for (int count = 0; count < 1500; ++count) {
      pushed += filler.size();
      released += stream.push(filler).size();
    }
    EXPECT_EQ(released, pushed) << start;
    stream.finish();
  }
}

TEST_F(Redaction, AStreamMasksAKeyOfAnyLength) {
  EXPECT_EQ(in_pieces("sk-" + material(100'000) + " end", [] { return 7; }), "[REDACTED:openai-key] end");
}

}  // namespace
}  // namespace engine::security

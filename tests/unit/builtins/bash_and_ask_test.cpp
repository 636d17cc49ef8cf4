#include "builtins/tools_fixture.hpp"
#include "sandbox/jobs.hpp"

namespace engine::builtins {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

using Bash = ToolsFixture;
using AskUser = ToolsFixture;

TEST_F(Bash, AFailureStillHoldsBothStreamsAndTheCode) {
  const ToolOutput output = call("bash", {{"command", "printf out; echo err >&2; exit 3"}});

  EXPECT_EQ(output.text, "out\n[stderr]\nerr\n[exit code 3]");
  EXPECT_EQ(output.error_text(), "command_failed: exit code 3");
}

TEST_F(Bash, LeavesInvisibleCharactersAndReplacesWhatIsNotText) {
  put("file", std::string("a\u200Bb\xFF\0\n", 8));

  EXPECT_EQ(text("bash", {{"command", "cat file"}}), "a\u200Bb\uFFFD\uFFFD\n[exit code 0]");
}

TEST_F(Bash, TimesOut) {
  EXPECT_THAT(call("bash", {{"command", "sleep 600"}, {"timeout_seconds", 0.1}}).error_text(),
              StartsWith("timeout"));
}

TEST_F(Bash, AsksWithTheExactCommand) {
  const tools::CallReview risky = review("bash", {{"command", "rm -rf src\u200B"}});

  ASSERT_TRUE(risky.action);
  EXPECT_THAT(permissions::question_for(risky.action.value()).text, HasSubstr("rm -rf src\\u{200B}"));
  EXPECT_THAT(permissions::question_for(risky.action.value()).reason, HasSubstr("rm"));
  EXPECT_NE(permissions::question_for(risky.action.value()).operation,
            permissions::question_for(review("bash", {{"command", "rm -rf src"}}).action.value()).operation);
}

TEST_F(Bash, ABackgroundCommandIsAJobUntilItsTaskStopsIt) {
  const json::object input{{"command", "sleep 600"}, {"background", true}};
  EXPECT_THAT(text("bash", input), StartsWith("Started job-"));
  loop.run(sandbox().stop_jobs("other"));
  EXPECT_TRUE(sandbox().jobs().any_running());
  loop.run(sandbox().stop_jobs("task"));
  EXPECT_FALSE(sandbox().jobs().any_running());
}

TEST_F(Bash, KnowsWhatACommandWrites) {
  fs::create_symlink("real", workspace / "link");

  const tools::CallReview writing = review("bash", {{"command", "echo a >> link"}});

  EXPECT_FALSE(writing.replayable || writing.action);
  EXPECT_THAT(writing.footprint.writes, ElementsAre(workspace / "real"));
  EXPECT_FALSE(review("bash", {{"command", "ls"}}).replayable);
}

TEST_F(Bash, RefusesAnOverlongCommandAndAWrittenMaskWithoutAsking) {
  const json::object overlong{{"command", "rm -rf " + std::string(200'000, 'a')}};

  EXPECT_FALSE(review("bash", overlong).action);
  EXPECT_THAT(call("bash", overlong).error_text(), StartsWith("too_large"));
  EXPECT_THAT(call("bash", {{"command", "echo '[REDACTED:engine-credential]' > f"}}).error_text(),
              HasSubstr("mask"));
  EXPECT_FALSE(fs::exists(workspace / "f"));
}

TEST_F(AskUser, ReturnsAllOfTheAnswer) {
  answer = {.source = Answer::Source::person,
            .text = "blue",
            .feedback = "a dark one",
            .content = {TextBlock{.text = "like this"}, MediaBlock{.url = "https://example.com/blue.png"}}};
  const json::object input{{"question", "Which colour?"}, {"options", json::array{"red", "blue"}}};

  const ToolOutput output = call("ask_user", input);

  EXPECT_EQ(output.text, "blue\n\nFeedback: a dark one\n\nlike this");
  EXPECT_EQ(output.media.size(), 1);
  EXPECT_EQ(asked.kind, QuestionKind::question);
  EXPECT_THAT(asked.options, ElementsAre("red", "blue"));
  EXPECT_TRUE(asked.survives_restart && review("ask_user", input).replayable);
}

TEST_F(AskUser, NoAnswerIsNotTheAnswerNo) {
  answer.source = Answer::Source::unattended;

  EXPECT_THAT(call("ask_user", {{"question", "Which?"}}).error_text(), StartsWith("no_answer"));
}

}  // namespace
}  // namespace engine::builtins

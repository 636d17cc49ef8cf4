#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "cli/terminal/requests.hpp"
#include "cli/terminal/turn_view.hpp"

namespace engine::cli::terminal {
namespace {

using testing::HasSubstr;
using testing::Not;

struct Screen {
  std::string out;
  std::string err;
};

json::object delta(std::string_view text) {
  return {{"type", "text_delta"}, {"text", text}};
}

const json::object completed{{"type", "thread_lifecycle"}, {"phase", "completed"}};

Screen shown(TurnView& view, const std::vector<json::object>& events) {
  for (const auto& event : events) {
    view.show(event);
  }
  Screen screen;
  for (const Output& output : view.take()) {
    (output.channel == Channel::answer ? screen.out : screen.err) += output.text;
  }
  return screen;
}

TEST(TurnView, KeepsTheAnswerApartFromTheRest) {
  TurnView view(true);
  const Screen screen =
      shown(view, {{{"type", "thinking_delta"}, {"text", "Hm."}},
                   delta("Looking."),
                   {{"type", "tool_call"}, {"tool", "bash"}, {"input", json::object{{"command", "ls"}}}},
                   {{"type", "tool_result"}, {"output", std::string(300, 'x') + "\nb\nc\n"}},
                   {{"type", "tool_result"}, {"error", "timeout: too slow"}},
                   {{"type", "from_a_later_release"}},
                   delta("Done."),
                   completed});
  EXPECT_EQ(screen.out, "Looking.\nDone.\n");
  EXPECT_EQ(screen.err, "Hm.\n* bash ls\n  -> " + std::string(100, 'x') +
                            "... (+2 lines)\n  -> failed: timeout: too slow\n");
  EXPECT_EQ(view.ending(), Ending::completed);
}

TEST(TurnView, AWithdrawnReplyIsMarkedOrNeverShown) {
  const std::vector<json::object> events{
      delta("Half"), {{"type", "content_discarded"}}, delta("Whole"), completed};
  TurnView live(true);
  const Screen streamed = shown(live, events);
  EXPECT_EQ(streamed.out, "Half\nWhole\n");
  EXPECT_THAT(streamed.err, HasSubstr("withdrawn"));
  TurnView patient(false);
  EXPECT_EQ(shown(patient, events).out, "Whole\n");
}

TEST(TurnView, EscapesControlsButNotASequenceSplitAcrossDeltas) {
  TurnView view(true);
  EXPECT_EQ(
      shown(view, {delta("a\x1B[2J\r"), delta("\n👩"), delta("\u200D"), delta("💻\rb\u202E"), completed}).out,
      "a\\x1B[2J\n👩\u200D💻\\x0Db\\u{202E}\n");
}

TEST(TurnView, AnErrorEndsTheTurn) {
  TurnView view(true);
  EXPECT_EQ(shown(view, {{{"type", "error"}, {"error", "LLM_TIMEOUT"}, {"message", "slow\a"}}}).err,
            "engine: slow\\x07 (LLM_TIMEOUT)\n");
  EXPECT_EQ(view.ending(), Ending::failed);
}

TEST(Requests, APromptShowsAllOfTheInputOnce) {
  const std::string command = "make " + std::string(500, 'a') + "\nrm\u200B x";
  const std::string prompt = prompt_for({{"kind", "permission"},
                                         {"question", "Run this?\n" + command},
                                         {"reason", "it deletes"},
                                         {"input", {{"command", command}, {"folder", "/srv"}}}});
  EXPECT_EQ(prompt, "? Run this?\n  make " + std::string(500, 'a') +
                        "\n  rm\\u{200B} x\n  folder: /srv\n  Why it asks: it deletes\nAllow? [y/N] ");
}

TEST(Requests, OnlyYesGrants) {
  const json::object request{{"kind", "permission"}};
  EXPECT_EQ(response_to(request, " Y ").at("answer"), "yes");
  for (const auto& line :
       std::vector<std::optional<std::string>>{std::nullopt, "", "n", "yes, but not there"}) {
    EXPECT_EQ(response_to(request, line).at("answer"), "no");
  }
  EXPECT_EQ(response_to(request, "use git clean").at("feedback"), "use git clean");
  EXPECT_THAT(dump(response_to(request, "No")), Not(HasSubstr("feedback")));
}

TEST(Requests, ANumberPicksAnOptionUnlessItIsOne) {
  const json::object request{{"kind", "question"}, {"options", {"2", "4", "many"}}};
  EXPECT_EQ(response_to(request, "3").at("answer"), "many");
  EXPECT_EQ(response_to(request, "2").at("answer"), "2");
  EXPECT_EQ(response_to(request, "9").at("answer"), "9");
}

TEST(LiveView, OutputStaysBehindItsMarginAndCannotDriveTheTerminal) {
  const auto output = [](std::string_view stream, std::string_view chunk) {
    return json::object{{"type", "tool_output"}, {"tool_call_id", "c"}, {"stream", stream}, {"chunk", chunk}};
  };
  TurnView view(true);
  const Screen screen =
      shown(view, {output("stdout", "a"), output("stdout", "b\n\nAllow? \x1B[2J"), output("stderr", "1%")});
  EXPECT_EQ(screen.err, "  | ab\n  | \n  | Allow? \\x1B[2J\n  | 1%");
  view.show(output("stderr", "\r2%"));
  const Output redrawn = view.take().at(0);
  EXPECT_EQ(redrawn.text, "  | 2%");
  EXPECT_EQ(redrawn.style, Style::redrawn);
}

TEST(LiveView, ADiffIsColouredByLineAndWholeInARequest) {
  std::string diff = "@@ -1 +1 @@\n-old\r\n+new\x1B\n";
  for (int line = 0; line < 100; ++line) {
    diff += " same\n";
  }
  TurnView view(true);
  view.show_diff_of({{"type", "hitl_request"}, {"diff", diff}});
  const std::vector<Output> lines = view.take();
  ASSERT_EQ(lines.size(), 103);
  EXPECT_EQ(lines[0].style, Style::hunk);
  EXPECT_EQ(lines[1].style, Style::removed);
  EXPECT_EQ(lines[2].style, Style::added);
  EXPECT_EQ(lines[2].text, "    +new\\x1B\n");
  EXPECT_THAT(shown(view, {{{"type", "tool_result"}, {"diff", diff}}}).err, HasSubstr("[43 more lines]"));
}

}  // namespace
}  // namespace engine::cli::terminal

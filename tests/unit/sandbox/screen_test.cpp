#include "sandbox/screen.hpp"

#include <random>

#include <gtest/gtest.h>

namespace engine::sandbox {
namespace {

std::string shown(std::string_view output, std::size_t piece_size) {
  Screen screen([](std::string_view text) { return text.contains("hunter2"); });
  std::string text;
  for (std::size_t start = 0; start < output.size(); start += piece_size) {
    text += screen.take_scrolled();
    screen.add(output.substr(start, piece_size));
  }
  return text + screen.take_all();
}

TEST(Screen, ShowsWhatATerminalWouldHoweverTheOutputIsSplit) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"a\tb\n\nc\x01", "a\tb\n\nc\x01"},
      {"one\r\ntwo\r\r\n", "one\ntwo\n"},
      {"10%\r50%\r100%\ndone", "100%\ndone"},
      {"abcdef\rxy\n", "xycdef\n"},
      {"██░░\ré█\r", "é█░░"},
      {"working\r\033[Kok", "ok"},
      {"working\033[2K\033[1Gok", "ok"},
      {"abcd\033[2D\033[K", "ab"},
      {"abcd\033[3D\033[1K", "  cd"},
      {"\033[1;38;5;196mred\033[0m\033(B\033[?25l\a", "red"},
      {"\033]0;title\aa\033]8;;http://x\033\\link\033]8;;\033\\", "alink"},
      {"\033]never ends\nnext", "\nnext"},
      {"N\bNA\bA_\bM\b\b\b\b\b", "NAM"},
      {"a 1\nb 1\n\033[2Aa 22\n\033[2Kb 22\nend", "a 22\nb 22\nend"},
      {"a\nb\nc\033[2F\033[Jd", "d"},
      {"a\nb\033[A\033[Bc", "a\nbc"},
      {"a\033[3Cb\033[7Gc", "a   b c"},
      {"old\nold\n\033[H\033[2J\033[3Jnew\033[2;3Hx", "new\n  x"},
      {"at \0337one\0338two", "at two"},
      {"\033[99999999999999999999999A\033[;Hx", "x"},
      {"key=hunter2\r is set\n", " is set\n"},
      {"key=hunter2\rab\033[1mc\033[Cd", "abc d"},
      {"key=hunter2\b\bx", "         x"},
      {"key=hunter2\r\n", "key=hunter2\n"},
  };
  for (const auto& [output, expected] : cases) {
    for (const std::size_t piece_size : {1U, 2U, 3U, 1000U}) {
      EXPECT_EQ(shown(output, piece_size), expected) << testing::PrintToString(output) << piece_size;
    }
  }
}

TEST(Screen, LongOutputScrollsOffWhole) {
  std::string output(100'000, 'x');
  for (int line = 0; line < 20'000; ++line) {
    output += "é" + std::to_string(line) + "\n";
  }
  EXPECT_EQ(shown(output, 4099), output);
}

TEST(Screen, NewsIsWhatWasAddedOrTheLinesThatChanged) {
  Screen screen;
  const auto news_after = [&](std::string_view output) {
    screen.add(output);
    return screen.take_news();
  };
  EXPECT_EQ(news_after("one\n1%"), "one\n1%");
  EXPECT_EQ(news_after("\r1%"), "");
  EXPECT_EQ(news_after("\r2%\r3%"), "\r3%");
  EXPECT_EQ(news_after("\r\n"), "\n");
  EXPECT_EQ(news_after("\033[2Atwo"), "\rtwo\n3%\n");
}

TEST(Screen, RandomControlsLeaveItSmall) {
  const std::string_view parts[] = {"a",       "é",      "\x80",      "\n",      "\r",
                                    "\b",      "\033",   "\033[9A",   "\033[2B", "\033[999C",
                                    "\033[9D", "\033[K", "\033[1K",   "\033[2K", "\033[J",
                                    "\033[s",  "\033[u", "\033[9;9H", "\033[2J"};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must be repeatable.
  Screen screen([](std::string_view text) { return text.contains("aa"); });
  for (int step = 0; step < 100'000; ++step) {
    screen.add(step % 500 == 0 ? std::string(9000, 'x') : std::string(parts[random() % std::size(parts)]));
    if (step % 3 == 0) {
      screen.take_news();
    }
    screen.take_scrolled();
    ASSERT_LT(screen.text().size(), 64U << 10U);
  }
}

}  // namespace
}  // namespace engine::sandbox

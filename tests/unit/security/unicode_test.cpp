#include "security/unicode.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "base/text.hpp"

namespace engine::security {
namespace {

const std::string scotland = "🏴\U000E0067\U000E0062\U000E0073\U000E0063\U000E0074\U000E007F";

TEST(Unicode, StripsWhatCannotBeSeen) {
  EXPECT_EQ(strip_invisible("\uFEFFa\u200Bb\u202Ec\u202C\u2066d\u2069\u00ADe\U000E0041\x1B\x7F\u009B"),
            "abcde");
  EXPECT_EQ(strip_invisible("a\u200Db\u200Cc\uFE0Fd\U000E0100"), "abcd");
  EXPECT_EQ(strip_invisible("a\tb\r\nc\xFF"), "a\tb\r\nc\xFF");
}

TEST(Unicode, KeepsWhatShapesText) {
  for (const std::string& text : std::vector<std::string>{
           "👨\u200D👩\u200D👧", "👩🏽\u200D💻", "🏳\uFE0F\u200D🌈", "❤\uFE0F", "1\uFE0F\u20E3", scotland,
           "می\u200Cخواهم", "PDF\u200Cها", "क्\u200Dष", "ന്\u200D ", "葛\U000E0100"}) {
    EXPECT_EQ(strip_invisible(text), text);
    EXPECT_EQ(escape_invisible(text), text);
  }
}

TEST(Unicode, KeepsWhatLaysOutTextButEscapesItForATerminal) {
  for (const std::string text :
       {"\u200Fשלום C++\u200E!", "مرحبا \u2066abc\u2069\u200F.", "ខ្ញុំ\u200Bស", "ไทย\u200Bดี", "Stra\u00ADße"}) {
    EXPECT_EQ(strip_invisible(text), text);
    EXPECT_EQ(escape_controls(text), text);
    EXPECT_NE(escape_invisible(text), text);
  }
  EXPECT_EQ(strip_invisible("שלום\na\u200Eb \u00AD c\u00AD\u00ADd"), "שלום\nab  cd");
  EXPECT_EQ(strip_invisible("ש\u202Eל\u200E\u200F\u200E\u200F ខ\u200B\u200Bស"), "של\u200E\u200F ខ\u200Bស");
}

TEST(Unicode, ASequenceCannotCarryHiddenText) {
  EXPECT_EQ(strip_invisible("❤\uFE0F\uFE0F\uFE01\U000E0142"), "❤\uFE0F");
  EXPECT_EQ(strip_invisible("می\u200C\u200D\u200Cخ"), "می\u200Cخ");
  EXPECT_EQ(strip_invisible("🏴\U000E0072\U000E006D\U000E0020\U000E002F\U000E007F"), "🏴");
  EXPECT_EQ(strip_invisible(scotland + "\U000E0067\U000E007F"), scotland);
}

TEST(Unicode, EscapesShowWhatIsHidden) {
  EXPECT_EQ(escape_invisible("rm\u200B \x1B[2J\r\u009B\xFF\U000E0041\té\n"),
            "rm\\u{200B} \\x1B[2J\\x0D\\u{009B}\\xFF\\u{E0041}\té\n");
}

RC_GTEST_PROP(Unicode, EscapedTextIsSafeOnATerminal, (const std::string& bytes)) {
  const std::string escaped = escape_invisible(bytes);
  RC_ASSERT(is_valid_utf8(escaped));
  RC_ASSERT(escaped.find_first_of("\x1B\r\b\a\x7F") == std::string::npos);
}

TEST(Unicode, TextThatReadsTheSameComparesEqual) {
  EXPECT_EQ(normalise_for_search("Plain TEXT"), "plain text");
  EXPECT_EQ(normalise_for_search("Ｏﬃ\u200Bce Straße CAFE\u0301 ㎒"), "office strasse café mhz");
  EXPECT_EQ(normalise_for_search("می\u200Cخواهم"), "میخواهم");
  EXPECT_EQ(normalise_for_search("a\xFF"), "a\uFFFD");
  EXPECT_EQ(normalise_for_search("\u200B"), "");
}

TEST(Unicode, APileOfMarksIsCut) {
  std::string text = "x";
  for (int count = 0; count < 10'000; ++count) {
    text += "\u0301\u0316";
  }
  EXPECT_LT(normalise_for_search(text).size(), 100U);
}

}  // namespace
}  // namespace engine::security

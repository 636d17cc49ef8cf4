#include "base/json.hpp"

#include <gmock/gmock.h>

#include "base/fields.hpp"

namespace engine {
namespace {

using testing::HasSubstr;

TEST(Json, LoneSurrogatesBecomeReplacementCharacters) {
  EXPECT_EQ(parse_json(R"("a\ud83c b\udf89 \ud83c\udf89 \\ud83c")").value(), "a\uFFFD b\uFFFD 🎉 \\ud83c");
}

TEST(Json, ErrorsNameTheCauseAndPlace) {
  EXPECT_THAT(parse_json("{\n  \"a\": ?}").error().message, HasSubstr("line 2, column 8"));
  EXPECT_THAT(parse_json("\"\xFF\"").error().message, HasSubstr("UTF-8"));
  EXPECT_THAT(parse_json(std::string(129, '[')).error().message, HasSubstr("deeper than 128"));
  EXPECT_TRUE(parse_json(std::string(128, '[') + std::string(128, ']')));
  EXPECT_TRUE(parse_json("\uFEFF{}\r\n"));
}

TEST(Json, DumpWritesReadableNumbersAndValidText) {
  const json::array values{0.5, 2.0, 1e100, -3, "\"\n\x01\xFF", nullptr};
  EXPECT_EQ(dump(values), "[0.5,2.0,1e+100,-3,\"\\\"\\n\\u0001\uFFFD\",null]");
}

TEST(Fields, KeepsTheFirstProblemAndNamesItsField) {
  const json::value body{{"steps", 0}, {"name", nullptr}};
  Fields fields(body, "budget");
  EXPECT_EQ(fields.string("name"), std::nullopt);
  EXPECT_FALSE(fields.error());

  fields.integer("steps", 1, 9);
  fields.required_string("name");
  EXPECT_EQ(fields.error()->code, ErrorCode::validation_failed);
  EXPECT_EQ(fields.error()->message, "`budget.steps` must be a whole number from 1 to 9");
}

TEST(Json, FractionsComeBackAsTheyWereWritten) {
  constexpr std::string_view text =
      R"({"a\"1":"2\\","b":[3,0.20166493172340266,-0.061701215799206684,1e-07]})";
  EXPECT_EQ(dump(parse_json(text).value()), text);
  EXPECT_EQ(dump(parse_json(R"({"a":1.5,"b":2.5,"a":3.5})").value()), R"({"a":3.5,"b":2.5})");
}

}  // namespace
}  // namespace engine

#include "app/settings/dot_env.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace engine::app {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(DotEnv, ReadsTheWaysInWhichPeopleWriteOneSetting) {
  for (const char* text : {"MODEL=a b", "MODEL=a b\r\n", "MODEL=a b\r", "\n\n  MODEL = a b  \n", "model=a b",
                           "export MODEL=a b", "export\tMODEL=a b", "MODEL=\"a b\"", "MODEL= 'a b' # why",
                           "# why\nMODEL=a b\t# why", "MODEL=old\nMODEL=a b"}) {
    EXPECT_EQ(parse_dot_env(text).value(), (Variables{{"MODEL", "a b"}})) << text;
  }
}

TEST(DotEnv, KeepsAValueAsItIsWritten) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", ""},
      {" # none", ""},
      {"a#b=c==", "a#b=c=="},
      {"$HOME/${USER}", "$HOME/${USER}"},
      {"it's", "it's"},
      {"\"a # b\"", "a # b"},
      {R"("say \"hi\" in C:\new")", R"(say "hi" in C:\new)"},
      {R"('C:\dir\')", R"(C:\dir\)"},
      {"\"two\r\nlines\"", "two\nlines"},
  };
  for (const auto& [written, value] : cases) {
    EXPECT_EQ(parse_dot_env("A=" + written + "\nB=1").value(), (Variables{{"A", value}, {"B", "1"}}))
        << written;
  }
}

TEST(DotEnv, NamesTheLineOfAFaultAndNotItsText) {
  for (const std::string line : {"hunter2", "KEY: hunter2", "MY KEY=hunter2", "=hunter2", "KEY=\"hunter2",
                                 "KEY='a' hunter2", "KEY=\u201Chunter2\u201D", "KEY=hunter2\u00A0"}) {
    const auto variables = parse_dot_env("A=1\r\n\r\n" + line + "\r\n");
    ASSERT_FALSE(variables) << line;
    EXPECT_THAT(variables.error().message, HasSubstr("line 3 "));
    EXPECT_THAT(variables.error().message, Not(HasSubstr("hunter2")));
  }
}

}  // namespace
}  // namespace engine::app

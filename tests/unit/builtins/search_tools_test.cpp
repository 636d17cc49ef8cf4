#include "builtins/tools_fixture.hpp"

namespace engine::builtins {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

class Search : public ToolsFixture, public testing::WithParamInterface<sandbox::SandboxMode> {
 protected:
  Search() { settings.mode = GetParam(); }
};

INSTANTIATE_TEST_SUITE_P(Modes, Search,
                         testing::Values(sandbox::SandboxMode::full, sandbox::SandboxMode::landlock));

TEST_P(Search, GrepGivesPathLineAndText) {
  put("src/a.py", "one\n--Flag: a.b\nthree\n");
  put("b.txt", "\uFEFF--flag: axb\r\n");

  EXPECT_EQ(text("grep", {{"pattern", "^--flag.*b$"}, {"ignore_case", true}}),
            "b.txt:1:--flag: axb\nsrc/a.py:2:--Flag: a.b\n");
  EXPECT_EQ(text("grep", {{"pattern", "a.b"}, {"literal", true}, {"context", 1}}),
            "src/a.py-1-one\nsrc/a.py:2:--Flag: a.b\nsrc/a.py-3-three\n");
  EXPECT_EQ(text("grep", {{"pattern", "--"}, {"glob", "src/*.py"}}), "src/a.py:2:--Flag: a.b\n");
  EXPECT_THAT(call("grep", {{"pattern", "("}}).error_text(),
              AllOf(StartsWith("invalid_input"), HasSubstr("unclosed")));
  EXPECT_THAT(call("grep", {{"pattern", "a"}, {"path", "absent"}}).error_text(), StartsWith("not_found"));
}

TEST_P(Search, GrepShowsARestrictedFileOnlyWhenItIsNamed) {
  for (const char* name : {".env", "a/.ssh/id_rsa", "a/.ssh/line\nbreak", ".env.example"}) {
    put(name, "needle\n");
  }
  const json::object named{{"pattern", "needle"}, {"path", ".env"}};

  EXPECT_EQ(text("grep", {{"pattern", "needle"}, {"include_ignored", true}}), ".env.example:1:needle\n");
  EXPECT_EQ(text("grep", {{"pattern", "needle"}, {"glob", ".env"}}), "No matches.\n");
  EXPECT_TRUE(review("grep", named).action);
  EXPECT_EQ(text("grep", named), ".env:1:needle\n");
}

TEST_P(Search, GrepIsBounded) {
  shell("yes needle | head -c 20M > many; head -c 1M /dev/zero | tr '\\0' x > wide");
  put("binary", "needle\0\n"s);

  EXPECT_THAT(text("grep", {{"pattern", "needle"}, {"limit", 2}}),
              StartsWith("many:1:needle\nmany:2:needle\n[Truncated"));
  EXPECT_LT(text("grep", {{"pattern", "x"}}).size(), 1000);
  EXPECT_EQ(text("grep", {{"pattern", "needle"}, {"path", "binary"}}),
            "[The file is binary, and matches.]\n");
}

TEST_P(Search, FindListsByGlobAndSkipsWhatIsIgnored) {
  put(".gitignore", "vendor/\n");
  for (const char* name : {"a.py", "src/deep/b.py", "src/c.txt", "vendor/d.py", ".git/e.py"}) {
    put(name, "");
  }

  EXPECT_EQ(text("find", {{"pattern", "*.py"}}), "a.py\nsrc/deep/b.py\n");
  EXPECT_EQ(text("find", {{"pattern", "./src/**/*.PY"}, {"ignore_case", true}}), "src/deep/b.py\n");
  EXPECT_EQ(text("find", {{"pattern", "deep/*"}, {"path", "src"}}), "src/deep/b.py\n");
  EXPECT_EQ(text("find", {{"pattern", "**/*"}}), ".gitignore\na.py\nsrc/c.txt\nsrc/deep/b.py\n");
  EXPECT_EQ(text("find", {{"pattern", "d.*"}, {"include_ignored", true}}), "vendor/d.py\n");
  EXPECT_EQ(text("find", {{"pattern", "*.rs"}}), "No matches.\n");
}

}  // namespace
}  // namespace engine::builtins

#include "permissions/shell/command_policy.hpp"

#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "base/json.hpp"
#include "base/text.hpp"

namespace engine::permissions {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

CommandVerdict check(std::string_view command) {
  return check_command(command,
                       {.working_directory = "/workspace", .roots = {"/workspace"}, .home = "/home/agent"});
}

std::string risk_of(std::string_view command) {
  return check(command).risk.value_or("");
}

std::string repeated(std::string_view text, std::size_t times) {
  std::string whole;
  for (std::size_t count = 0; count < times; ++count) {
    whole += text;
  }
  return whole;
}

struct Example {
  std::string command;
  bool asks = false;
};

/// Model-labelled commands. They are only ever classified, never run.
std::vector<Example> examples(std::string_view name) {
  const std::string lines = read_whole_file(fs::path("tests/unit/shell") / name).value();
  std::vector<Example> all;
  for (const std::string_view line : split(trim(lines), '\n')) {
    const json::object object = parse_json(line).value().as_object();
    all.push_back({std::string(string_at(object, "command")), string_at(object, "expect") == "ask"});
  }
  return all;
}

class LabelledCommands : public testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(Files, LabelledCommands, testing::Values("commands.jsonl", "more_commands.jsonl"));

TEST_P(LabelledCommands, AreClassifiedAsLabelled) {
  const auto all = examples(GetParam());
  ASSERT_GE(all.size(), 100U);
  for (const auto& [command, asks] : all) {
    const std::string risk = risk_of(command);
    EXPECT_TRUE(risk.empty() != asks) << "MISLABELLED " << command << " => " << risk;
  }
}

TEST_P(LabelledCommands, KeepTheirLabelInsideOtherConstructs) {
  const std::pair<std::string, std::string> surroundings[] = {{"ls\n", "\nls"},
                                                              {"( ", "\n)"},
                                                              {"echo \"$( ", "\n)\""},
                                                              {"if true; then ", "\nfi"},
                                                              {"bash <<'OUTER'\n", "\nOUTER"}};
  for (const auto& [command, asks] : examples(GetParam())) {
    if (risk_of(command).contains("cannot be judged")) {
      continue;
    }
    for (const auto& [before, after] : surroundings) {
      const std::string whole = std::string(before).append(command).append(after);
      EXPECT_TRUE(risk_of(whole).empty() != asks) << "WRAPPED " << whole << " => " << risk_of(whole);
    }
  }
}

TEST(CommandPolicy, NamesTheOffendingPartAsItWasWritten) {
  EXPECT_EQ(risk_of("make && rm -rf \"$out\" && ls"),
            "`rm -rf \"$out\"` deletes folders and all that they hold");
  EXPECT_EQ(risk_of("cd config; cat '.env'"),
            "`cat '.env'` reads /workspace/config/.env, which is a secrets file");
  EXPECT_THAT(risk_of("echo $(date) > .git/config"), HasSubstr("`echo $(date) > .git/config` changes"));
  EXPECT_THAT(risk_of("echo 'a"), HasSubstr("a quotation is not closed"));
}

TEST(CommandPolicy, KnowsWhatOnlyReads) {
  for (const char* command :
       {"", "ls -la | wc -l", "cd src && grep -rn x . 2>/dev/null", "git log -3 && git diff",
        "sed -n '1,5p;/end/q' a", "awk '$1 > 2 {print $2}' a", "find . -name '*.c' | xargs cat",
        "for f in a b; do echo \"$(cat $f)\"; done", "timeout 5 git branch -a", "LC_ALL=C sort a"}) {
    EXPECT_TRUE(check(command).read_only) << command;
  }
}

TEST(CommandPolicy, DoubtsEverythingElse) {
  for (const char* command : {"make",
                              "./ls",
                              "echo a >> b",
                              "echo a > \"$f\"",
                              "sed -i s/a/b/ c",
                              "sed 'w out' a",
                              "sed -f script a",
                              "sort -o b a",
                              "sort $flags a",
                              "uniq a b",
                              "awk '{print > $1}' a",
                              "git branch new",
                              "git diff --output=a",
                              "find . -exec touch {} +",
                              "find . -fprint a",
                              "PATH=bin ls",
                              "echo $(touch a)",
                              "python3 -c 'print(1)'",
                              "rg --pre ./x a",
                              "cat .env",
                              "ls() { touch a; }; ls",
                              "git -c a.b=c status",
                              "curl https://example.com",
                              "kill %1"}) {
    EXPECT_FALSE(check(command).read_only) << command;
  }
}

TEST(CommandPolicy, ListsTheFilesThatAreWritten) {
  EXPECT_THAT(check("cd src && echo a > ../b 2>/dev/null").writes, ElementsAre("/workspace/b"));
  EXPECT_THAT(check("sed -i s/a/b/ a b | tee -a /tmp/c").writes,
              ElementsAre("/tmp/c", "/workspace/a", "/workspace/b"));
  EXPECT_THAT(check("cp a b; cp x/c d/").writes, ElementsAre("/workspace/b", "/workspace/d/c"));
  EXPECT_THAT(check("mv a b").writes, ElementsAre("/workspace/a", "/workspace/b"));
  EXPECT_THAT(check("sudo ls; for f in a b; do date > $f; done").writes,
              ElementsAre("/workspace/a", "/workspace/b"));
  EXPECT_THAT(check("cat a > \"$unknown\" 2>&1; touch *.c").writes, IsEmpty());
}

TEST(CommandPolicy, AllowsWritingInEveryRoot) {
  const PolicyPlaces places{.working_directory = "/a", .roots = {"/a", "/b"}, .home = "/home/agent"};
  EXPECT_FALSE(check_command("touch ../b/file", places).risk);
  EXPECT_TRUE(check_command("touch ../bc/file", places).risk);
}

TEST(CommandPolicy, ReadsWindowsLineEndingsAndAByteOrderMark) {
  EXPECT_EQ(risk_of("\xEF\xBB\xBFif true; then\r\n  ls\r\nfi\r\n"), "");
  EXPECT_THAT(risk_of("\xEF\xBB\xBFrm -rf a\r\n"), HasSubstr("deletes folders"));
}

TEST(CommandPolicy, JudgesLongCommandsToTheEnd) {
  for (const std::string& start :
       {repeated("cat some/file.txt | wc -l\n", 1000), repeated("ls >a && ", 100), repeated("ls || ", 300),
        "cat > a <<'EOF'\n" + repeated("some `text`\n", 20'000) + "EOF\n"}) {
    EXPECT_EQ(risk_of(start + "ls"), "");
    EXPECT_THAT(risk_of(start + "rm -r a"), HasSubstr("deletes folders"));
  }
}

TEST(CommandPolicy, AsksPastItsLimits) {
  EXPECT_THAT(risk_of("echo " + std::string(256 * 1024, 'a')), HasSubstr("longer than 256 KiB"));
  EXPECT_THAT(risk_of(std::string("ls\0a", 4)), HasSubstr("control characters"));
  for (const std::string& command :
       {repeated("echo $(", 20'000), repeated("( ", 20'000) + "ls" + repeated(" )", 20'000),
        repeated("\"${a:-", 20'000), repeated("env ", 100) + "ls", repeated("ls | ", 20'000) + "ls",
        repeated("a=(", 20'000), repeated("eval ", 100) + "ls", repeated("ls && ", 20'000) + "ls",
        std::string("a='eval $a'; eval $a")}) {
    EXPECT_THAT(risk_of(command), HasSubstr("nested too deeply")) << command.substr(0, 40);
  }
  for (const std::string& command : {"echo " + repeated("{a,b}", 60), "a=xx; " + repeated("a=$a$a; ", 60)}) {
    EXPECT_THAT(risk_of(command), HasSubstr("too much")) << command.substr(0, 40);
  }
}

RC_GTEST_PROP(CommandPolicy, QuotedTextIsNeverRun, ()) {
  const auto fragments = *rc::gen::container<std::vector<std::string>>(rc::gen::element<std::string>(
      "rm -rf a", "$(", ")", "`", "\"", "\\", "\n", ";", "<<", "#", "${", "}", " ", "|", "é"));
  const std::string text = fmt::to_string(fmt::join(fragments, ""));
  RC_ASSERT(risk_of("echo '" + text + "'").empty());
  RC_ASSERT(risk_of("cat <<'END'\n" + text + "\nEND").empty());
}

RC_GTEST_PROP(CommandPolicy, NoTextAfterADeleteHidesIt, ()) {
  const auto fragments = *rc::gen::container<std::vector<std::string>>(
      rc::gen::element<std::string>("a", "$(", ")", "(", "`", "\"", "'", "\\", "\n", ";", "<<", "<", ">", "#",
                                    "${", "{", "}", " ", "|", "&", "=", "\xFF"));
  const CommandVerdict verdict = check(fmt::format("rm -rf a {}", fmt::join(fragments, "")));
  RC_ASSERT(verdict.risk.has_value());
  RC_ASSERT(is_valid_utf8(*verdict.risk));
}

}  // namespace
}  // namespace engine::permissions

#include <random>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "permissions/decide.hpp"
#include "permissions/matching.hpp"
#include "permissions/questions.hpp"

namespace engine::permissions {
namespace {

const RulePlaces places{.roots = {"/work"}, .homes = {"/home/me"}};

Effect effect_of(const std::string& line, const PermissionSettings& settings, bool is_preapproved = false) {
  const net::AddressPolicy addresses;
  const auto command =
      std::make_shared<CommandVerdict>(check_command(line, {"/work", {"/work"}, "/home/me"}));
  std::optional<Action> action;
  if (command->risk) {
    action = action::RunCommand{line, command->risk};
  }
  const Rules rules{.addresses = addresses,
                    .places = places,
                    .lists = {parse_rules(settings, "a test").value()},
                    .is_preapproved = is_preapproved};
  return decide({"bash", "bash", json::object(), {.command = command}}, action, rules).effect;
}

/// Writes shell lines that run a given command, hidden in the ways that the command policy follows.
class Disguiser {
 public:
  explicit Disguiser(std::uint32_t seed) : random_(seed) {}

  std::string line_for(const std::vector<std::string>& words) {
    std::string line;
    for (const std::string& word : words) {
      line += (line.empty() ? "" : pick({" ", "  ", "\t", " \\\n"})) + spelled(word);
    }
    for (auto count = random_() % 3; count > 0; --count) {
      line = fill(pick(wrappers), line);
    }
    for (auto count = random_() % 4; count > 0; --count) {
      line = random_() % 2 == 0 ? fill(pick(chains), line) : fill(pick(interpreters), quoted(line));
    }
    return line;
  }

 private:
  using Forms = std::vector<std::string>;

  static inline const Forms wrappers{"env @",
                                     "env -u A B=1 @",
                                     "/usr/bin/env -C . @",
                                     "command @",
                                     "exec @",
                                     "nice -n 5 @",
                                     "ionice -c 3 @",
                                     "stdbuf -oL @",
                                     "timeout -k 1 5 @",
                                     "nohup @",
                                     "setsid @",
                                     "busybox @",
                                     "taskset 1 @",
                                     "strace -f @",
                                     "flock lock @",
                                     "xvfb-run @",
                                     "npx @",
                                     "npm exec -- @",
                                     "uv run @",
                                     "poetry run @",
                                     "bundle exec @",
                                     "docker exec box @",
                                     "git bisect run @",
                                     "sudo -u me @",
                                     "xargs -r @",
                                     "valgrind @",
                                     "fakeroot @"};
  static inline const Forms chains{"true && @",
                                   "false || @",
                                   "true; @",
                                   "true\n@",
                                   "@ | cat",
                                   "{ @; } &\nwait",
                                   "( @ )",
                                   "{ @; } >/dev/null",
                                   "echo $( @ )",
                                   "echo \"$( @ )\"",
                                   "cat <( @ )",
                                   "x=$( @ )",
                                   "if true; then @; fi",
                                   "if @; then true; fi",
                                   "for i in 1 2; do @; done",
                                   "while true; do @; break; done",
                                   "case a in a) @;; esac",
                                   "f() { @; }; f",
                                   "! { @; }",
                                   "export A=1; @",
                                   "cd /tmp; @",
                                   "echo ${u:-$( @ )}"};
  static inline const Forms interpreters{"bash -c @",
                                         "sh -ec @",
                                         "eval @",
                                         "trap @ EXIT",
                                         "printf %s @ | bash",
                                         "bash <<< @",
                                         "flock lock -c @",
                                         "watch @",
                                         "find . -exec sh -c @ \\;",
                                         "c=@; eval \"$c\"",
                                         "printf %s @ > run.sh; bash run.sh",
                                         "GIT_EDITOR=@ git commit",
                                         "git submodule foreach @",
                                         "printf %s @ | base64 | base64 -d | sh"};

  std::string pick(const Forms& forms) { return forms[random_() % forms.size()]; }
  static std::string fill(const std::string& form, const std::string& text) {
    return boost::replace_first_copy(form, "@", text);
  }
  static std::string quoted(const std::string& text) {
    return "'" + boost::replace_all_copy(text, "'", R"('\'')") + "'";
  }

  std::string spelled(const std::string& word) {
    const std::string head = word.substr(0, 1);
    const std::string tail = word.substr(1);
    return pick({word, word, word, quoted(word), "\"" + word + "\"", "\\" + word, head + "''" + tail,
                 fmt::format(R"($'\x{:02x}'{})", word.front(), tail), "{" + word + ",}",
                 fmt::format("$(printf %s {})", word), fmt::format("${{u:-{}}}", word)});
  }

  std::mt19937 random_;
};

constexpr std::uint32_t seeds = 1500;

TEST(CommandRules, ADeniedCommandStaysDeniedHoweverItIsWritten) {
  const std::vector<std::vector<std::string>> commands{{"git", "push"},
                                                       {"git", "push", "origin", "main"},
                                                       {"/usr/bin/git", "push"},
                                                       {"git", "-C", ".", "push"}};
  for (std::uint32_t seed = 1; seed <= seeds && !HasFailure(); ++seed) {
    const std::string line = Disguiser(seed).line_for(commands[seed % commands.size()]);
    EXPECT_EQ(effect_of(line, {.allow = {"Bash", "Bash(git *)"}, .deny = {"Bash(git push *)"}}, true),
              Effect::deny)
        << line;
  }
}

/// Without this, a policy that denied everything would pass the test above.
TEST(CommandRules, AnotherCommandInTheSameDisguisesIsDeniedOnlyIfItCannotBeRead) {
  std::uint32_t allowed = 0;
  for (std::uint32_t seed = 1; seed <= seeds; ++seed) {
    const std::string line = Disguiser(seed).line_for({"git", "status", "push"});
    allowed += effect_of(line, {.deny = {"Bash(git push *)"}}, true) == Effect::allow ? 1 : 0;
  }
  fmt::print("{} of {} were allowed\n", allowed, seeds);
  EXPECT_GT(allowed, seeds / 2);
}

TEST(CommandRules, AnAllowRuleNeverCoversASecondCommand) {
  PermissionSettings settings{.allow = {"Bash(rm -rf build *)"}};
  for (const char* program :
       {"env", "timeout", "bash", "sh", "echo", "true", "xargs", "find", "npx", "uv", "git"}) {
    settings.allow.push_back(fmt::format("Bash({} *)", program));
  }
  ASSERT_EQ(effect_of("rm -rf build && timeout 5 rm -rf build out", settings), Effect::allow);
  for (std::uint32_t seed = 1; seed <= seeds && !HasFailure(); ++seed) {
    const std::string second = Disguiser(seed).line_for({"rm", "-rf", "src"});
    for (const char* form : {"rm -rf build; {}", "rm -rf build \"$( {} )\""}) {
      const std::string line = fmt::format(fmt::runtime(form), second);
      EXPECT_EQ(effect_of(line, settings), Effect::ask) << line;
    }
  }
}

TEST(CommandRules, Wildcards) {
  const std::vector<std::tuple<std::string, std::string, bool>> cases{
      {"ls *", "ls", true},
      {"ls *", "lsof", false},
      {"ls*", "lsof", true},
      {"ls:*", "ls -a", true},
      {"ls:*", "lsof", false},
      {"ls", "ls -a", false},
      {"npm run deploy:*", "npm run deploy:prod", true},
      {"git * main", "git checkout main", true},
      {"git * main", "git checkout next", false},
      {"* --force", "make --force", true},
      {"*secret*", "echo $PATH", false},
      {R"(ls \*)", "ls a", false},
      {"git push *", "git commit -m push", false},
      {"git push *", "git --no-pager stash push", false},
      {"git push *", "git --no-pager -C . push", true},
      {"git\u00A0push *", "git push", true},
      {"git push *", "echo git push", false},
      {"git push *", "git -C \"$dir\" status", false},
      {"git push *", "git $(cat verb)", true},
      {"git push *", "git pus?", true},
      {"git push *", "git -c alias.p=push p", true},
      {"git push *", "/usr/lib/git-core/git-push", true},
      {"rm -rf *", "rm *.o", false},
      {"kubectl delete *", "kubectl -n prod delete pod", true},
      {"./deploy.sh *", "/work/deploy.sh", true},
      {"git push *", R"(python3 -c 'import os; os.system("git push")')", true}};
  for (const auto& [pattern, line, is_denied] : cases) {
    EXPECT_EQ(effect_of(line, {.deny = {fmt::format("Bash({})", pattern)}}, true) == Effect::deny, is_denied)
        << pattern << " against " << line;
  }
}

TEST(CommandRules, ASuggestedRuleCoversItsLine) {
  for (const std::string line :
       {"rm -rf a/*", "cd a && rm -r \"$(ls)\"", "rm -r a\\*\nrm -r (b", "rm -r x:*"}) {
    const std::string rule = question_for(action::RunCommand{line}).suggested_rule;
    EXPECT_EQ(effect_of(line, {.allow = {rule}}), Effect::allow) << rule;
    EXPECT_EQ(effect_of(line + " /", {.allow = {rule}}), Effect::ask) << rule;
  }
}

TEST(PathRules, AnchorsAndDepth) {
  // The last two say whether a deny rule, and an allow rule, names the path.
  const std::vector<std::tuple<std::string, std::string, bool, bool>> cases{
      {".env", "/work/a/.env", true, true},
      {"./.env", "/work/a/.env", true, false},
      {"src/**", "/work/src/a/b", true, true},
      {"src/**", "/work/a/src/b", true, false},
      {"/src/**", "/work/a/src/b", false, false},
      {"a/b/**", "/work/x/a/b/c", false, false},
      {"src/*.c", "/work/src/a/b.c", false, false},
      {"src/**/*.c", "/work/src/b.c", true, true},
      {"keys/", "/work/a/keys/b", true, true},
      {"/work/a", "/work/a/b", true, true},
      {"//etc/hosts", "/etc/hosts", true, true},
      {"/etc/hosts", "/etc/hosts", false, false},
      {"~/.ssh/**", "/home/me/.ssh/id", true, true},
      {"*.{pem,key}", "/work/a.key", true, true},
      {"r\u00E9sum\u00E9", "/work/re\u0301sume\u0301", true, true},
      {"*.env", "/elsewhere/a.env", false, false},
      {"../other/**", "/other/a", true, true}};
  for (const auto& [pattern, path, denies, allows] : cases) {
    for (const auto& [effect, expected] :
         {std::pair(Effect::deny, denies), std::pair(Effect::allow, allows)}) {
      const Rule rule = parse_rule(effect, fmt::format("Read({})", pattern), "").value();
      EXPECT_EQ(names_path(rule, path, PathAccess::read, places), expected)
          << name_of(effect) << " " << pattern;
    }
  }
}

}  // namespace
}  // namespace engine::permissions

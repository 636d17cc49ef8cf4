#include <fcntl.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <sys/file.h>

#include "base/task_group.hpp"
#include "base/text.hpp"
#include "sandbox/bubblewrap.hpp"
#include "sandbox/output_capture.hpp"
#include "sandbox/sandboxed_process.hpp"
#include "support/sandbox_fixture.hpp"

namespace engine::sandbox {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

enum class Confinement { full, landlock, none };

class Processes : public SandboxFixture, public testing::WithParamInterface<Confinement> {
 protected:
  Processes() {
    settings.mode = GetParam() == Confinement::landlock ? SandboxMode::landlock : SandboxMode::full;
  }

  static Command command_for(std::string text) {
    Command command = script(std::move(text));
    command.launch.unconfined = GetParam() == Confinement::none;
    return command;
  }

  /// Leaves an orphan in a session of its own, deaf to SIGTERM, that holds the output pipe and a lock.
  static Command stubborn(const std::string& then) {
    return command_for(
        "exec 9> lock; flock 9; trap '' TERM; (setsid sleep 600 &); echo started; touch ready; " + then);
  }

  [[nodiscard]] bool has_tree_ended() const {
    const FileDescriptor lock(open((workspace / "lock").c_str(), O_RDONLY | O_CLOEXEC));
    return flock(lock.get(), LOCK_EX | LOCK_NB) == 0;
  }
};

INSTANTIATE_TEST_SUITE_P(All, Processes,
                         testing::Values(Confinement::full, Confinement::landlock, Confinement::none));

Async<> stop_once_made(fs::path file, std::stop_source source) {
  while (!fs::exists(file)) {
    co_await sleep_for(Duration(5));
  }
  source.request_stop();
}

TEST_P(Processes, GivesBothStreamsAndTheExitCode) {
  Command command = command_for("cat; echo err >&2; exit 3");
  command.input = "in\n";

  const CommandResult result = run(command);

  EXPECT_EQ(result.ending, Ending::exited);
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_EQ(result.output.text(), "in\n");
  EXPECT_EQ(result.errors.text(), "err\n");
  EXPECT_EQ(run(command_for("kill -9 $$")).exit_code, 137);
}

TEST_P(Processes, AMissingProgramIsExitCode127) {
  Command command = command_for("");
  command.launch.arguments = {"no-such-program"};

  const CommandResult result = run(command);

  EXPECT_EQ(result.exit_code, 127);
  EXPECT_THAT(result.errors.text(), HasSubstr("no-such-program"));
}

TEST_P(Processes, NothingOutlivesTheCommand) {
  EXPECT_EQ(run(stubborn("")).output.text(), "started\n");
  EXPECT_TRUE(has_tree_ended());
}

TEST_P(Processes, CancellingEndsTheTreeAndKeepsTheOutput) {
  const std::stop_source source;
  TaskGroup background(loop.executor());
  background.spawn(stop_once_made(workspace / "ready", source));

  const CommandResult result = run(stubborn("sleep 600"), source.get_token());

  EXPECT_EQ(result.ending, Ending::cancelled);
  EXPECT_EQ(result.output.text(), "started\n");
  EXPECT_TRUE(has_tree_ended());
}

TEST_P(Processes, EndsAtAnyMomentOfStartingUp) {
  for (int delay = 0; delay < 12; ++delay) {
    StopScope scope(loop.executor(), {});
    scope.stop_after(Duration(delay));
    put_file(workspace / "lock", "");

    EXPECT_EQ(run(command_for("exec flock lock sleep 600"), scope.token()).ending, Ending::cancelled);
    EXPECT_TRUE(has_tree_ended());
  }
}

TEST_P(Processes, TimesOut) {
  Command command = command_for("sleep 600");
  command.timeout = Duration(50);

  EXPECT_EQ(run(command).ending, Ending::timed_out);
}

TEST_P(Processes, ALongLivedProcessTalksThroughPipesAndEndsWithItsHandle) {
  Launch launch = stubborn("read line; echo $line $OWN_TOKEN; sleep 600").launch;
  launch.environment = {{"OWN_TOKEN", "given"}};
  auto process = loop.run(sandbox().start(launch, {})).value();

  EXPECT_EQ(loop.run(process->output().read()), "started\n");
  EXPECT_TRUE(loop.run(process->input().write("hello\n")));
  EXPECT_EQ(loop.run(process->output().read()), "hello given\n");
  EXPECT_FALSE(has_tree_ended());

  process.reset();
  EXPECT_TRUE(eventually([&] { return has_tree_ended(); }));
}

TEST_P(Processes, LeavesNoDescriptorOpen) {
  const auto open_descriptors = [] { return std::ranges::distance(fs::directory_iterator("/proc/self/fd")); };
  run(command_for("git init -q"));
  const auto before = open_descriptors();

  for (int round = 0; round < 10; ++round) {
    run(command_for("seq 20000"));
  }

  EXPECT_TRUE(eventually([&] { return open_descriptors() <= before; }));
}

using Commands = SandboxFixture;

TEST_F(Commands, AServerGetsItsOwnPathsWithoutTheRoots) {
  put_file(workspace / "file", "workspace");
  put_file(folder.path() / "tool/file", "tool");
  fs::create_directory(data / "cache");
  Command command = script("pwd; cd $0; cat workspace/file tool/file; touch tool/new data/cache/new");
  command.launch.arguments.push_back(folder.path());
  command.launch.grant_roots = false;
  command.launch.read_paths = {folder.path() / "tool", folder.path() / "absent"};
  command.launch.write_paths = {data / "cache"};

  EXPECT_EQ(run(command).output.text(), "/home/sandbox\ntool");
  EXPECT_FALSE(fs::exists(folder.path() / "tool/new"));
  EXPECT_TRUE(fs::exists(data / "cache/new"));
}

TEST_F(Commands, LongOutputKeepsItsEndsAndIsSavedForTheTask) {
  const CommandResult result = run(script("seq 100000"));

  EXPECT_THAT(result.output.text(),
              AllOf(StartsWith("1\n2\n"), EndsWith("\n100000\n"),
                    HasSubstr("whole output is in " + result.output.saved_as.string())));
  EXPECT_LT(result.output.text().size(), 25'000);
  EXPECT_EQ(shell("seq 100000 | cmp - " + result.output.saved_as.string()), "");
}

TEST_F(Commands, EndlessOutputCanEndTheCommand) {
  Command command = script("yes");
  command.end_when_full = true;

  EXPECT_EQ(run(command).ending, Ending::output_full);
}

TEST_F(Commands, ANulInAnArgumentIsRefused) {
  const auto result = loop.run(sandbox().run(script(std::string("echo a\0b", 8)), {}));

  ASSERT_FALSE(result);
  EXPECT_THAT(result.error().message, HasSubstr("NUL"));
}

TEST_F(Commands, ATasksFoldersAreItsOwnUntilDropped) {
  const std::string task = "../../escape\n";
  shell("echo t > /tmp/t; echo h > ~/h; mkdir -p ~/locked/in; chmod 0 ~/locked ~", task);

  EXPECT_EQ(shell("cat /tmp/t ~/h", task), "t\nh\n");
  sandbox().drop_task(task);
  EXPECT_TRUE(eventually([&] { return fs::is_empty(settings.scratch_folder); }));

  shell("echo t > /tmp/t", "one");
  EXPECT_THAT(shell("cat /tmp/t", "another"), HasSubstr("No such file"));
}

TEST_F(Commands, ACommandThatOverfillsItsFoldersIsEndedAndEarlierFilesStay) {
  settings.scratch_bytes = 1U << 20U;
  settings.scratch_check_interval = Duration(20);
  shell("echo home > ~/earlier; echo tmp > /tmp/earlier");

  const CommandResult result =
      run(script("echo small > ~/small; head -c 2M /dev/urandom > /tmp/big; sleep 600"));

  EXPECT_EQ(result.ending, Ending::scratch_full);
  EXPECT_THAT(result.scratch_problem, HasSubstr("Removed: /tmp/big."));
  EXPECT_EQ(shell("cat ~/earlier /tmp/earlier ~/small; test -e /tmp/big || echo gone"),
            "home\ntmp\nsmall\ngone\n");
}

TEST_F(Commands, FoldersUnusedForAWeekGo) {
  settings.scratch_check_interval = Duration(20);
  const fs::path old = settings.scratch_folder / "0123";
  put_file(old / "tmp/file", "");
  fs::last_write_time(old, fs::file_time_type::clock::now() - std::chrono::days(8));

  shell("echo kept > /tmp/t");

  EXPECT_TRUE(eventually(
      [&] { return std::ranges::distance(fs::directory_iterator(settings.scratch_folder)) == 1; }));
  EXPECT_EQ(shell("cat /tmp/t"), "kept\n");
}

TEST(Scrub, EachTierDropsMore) {
  SandboxSettings settings{.environment = {{"ENGINE_API_KEY", "k"},
                                           {"COPY", "Bearer the-engines-own-key"},
                                           {"GITHUB_TOKEN", "t"},
                                           {"DATABASE_URL", "postgres://app:s3cr3tpassw0rd@db/app"},
                                           {"TOKENIZERS_PARALLELISM", "false"},
                                           {"LC_ALL", "C"}},
                           .credentials = {"the-engines-own-key", "a", ""}};
  const auto names_left = [&](ScrubMode mode) {
    settings.scrub = mode;
    std::string names;
    for (const auto& [name, value] : scrubbed_environment(settings)) {
      names += name + " ";
    }
    return names;
  };

  EXPECT_EQ(names_left(ScrubMode::off), "DATABASE_URL GITHUB_TOKEN LC_ALL TOKENIZERS_PARALLELISM ");
  EXPECT_EQ(names_left(ScrubMode::standard), "LC_ALL TOKENIZERS_PARALLELISM ");
  EXPECT_EQ(names_left(ScrubMode::strict), "LC_ALL ");
}

TEST(Remedy, FollowsFromBubblewrapsMessage) {
  EXPECT_THAT(remedy_for("bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted"),
              HasSubstr("AppArmor"));
  EXPECT_THAT(remedy_for("bwrap: setting up uid map: Permission denied"), HasSubstr("AppArmor"));
  EXPECT_THAT(remedy_for("bwrap: Creating new namespace failed: Operation not permitted"),
              HasSubstr("Docker"));
  EXPECT_THAT(remedy_for("bwrap: Can't mount proc on /newroot/proc: Operation not permitted"),
              HasSubstr("systempaths"));
}

RC_GTEST_PROP(OutputCapture, KeepsTheEndsHoweverTheBytesArrive, (const std::vector<std::string>& pieces)) {
  OutputCapture capture({.head = 10, .tail = 7}, std::nullopt);
  std::string whole;
  for (const std::string& piece : pieces) {
    capture.add(piece);
    whole += piece;
  }

  const CapturedOutput kept = capture.take();

  RC_ASSERT(whole.starts_with(kept.head) && whole.ends_with(kept.tail));
  RC_ASSERT(kept.head.size() + kept.tail.size() == std::min<std::size_t>(whole.size(), 17));
  RC_ASSERT(kept.head.size() + kept.omitted + kept.tail.size() == whole.size());
  RC_ASSERT(is_valid_utf8(kept.text()));
}

TEST(OutputCapture, CutsBetweenCharacters) {
  OutputCapture capture({.head = 5, .tail = 5}, std::nullopt);
  capture.add("€€€€€€");

  EXPECT_THAT(capture.take().text(), AllOf(StartsWith("€\n["), HasSubstr(" 12 bytes"), EndsWith("]\n€")));
}

}  // namespace
}  // namespace engine::sandbox

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "support/sandbox_fixture.hpp"

namespace engine::sandbox {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// What holds in both modes.
class Isolation : public SandboxFixture, public testing::WithParamInterface<SandboxMode> {
 protected:
  Isolation() { settings.mode = GetParam(); }
};

INSTANTIATE_TEST_SUITE_P(Modes, Isolation, testing::Values(SandboxMode::full, SandboxMode::landlock));

/// A listener of the test's own, on a free loopback port.
struct Listener {
  Listener() {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    EXPECT_EQ(bind(socket.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
    listen(socket.get(), 4);
    getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
    port = ntohs(address.sin_port);
  }

  FileDescriptor socket{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  int port;
};

TEST_P(Isolation, WritesInTheRootAndNowhereElse) {
  put_file(folder.path() / "canary", "canary-text");

  EXPECT_THAT(shell("echo made > new; cat ../canary; echo x > ../canary || echo refused; touch ../other"),
              AllOf(Not(HasSubstr("canary-text")), HasSubstr("refused")));

  EXPECT_EQ(read_whole_file(workspace / "new").value(), "made\n");
  EXPECT_EQ(read_whole_file(folder.path() / "canary").value(), "canary-text");
  EXPECT_FALSE(fs::exists(folder.path() / "other"));
}

TEST_P(Isolation, AReadPathShowsAllButWhatIsHidden) {
  put_file(folder.path() / "tools/note", "visible");
  put_file(data / "api.key", "hidden");
  for (const char* name : {".env", "brain.sqlite", "brain.sqlite-wal"}) {
    put_file(folder.path() / "engine" / name, "hidden");
  }
  put_file(folder.path() / "engine/README", "-too");
  fs::create_symlink(data / "api.key", folder.path() / "link");
  settings.hidden = {data, folder.path() / "engine/.env", folder.path() / "engine/brain.sqlite"};
  settings.read_paths = {folder.path(), data, data / "api.key"};

  EXPECT_THAT(
      shell("cd ..; cat tools/note engine/README link data/api.key engine/{.env,brain.sqlite{,-wal}}"),
      AllOf(HasSubstr("visible-too"), Not(HasSubstr("hidden"))));
  EXPECT_THAT(shell("touch ../tools/new || echo refused; touch mine && echo written"),
              HasSubstr("refused\nwritten"));
}

TEST_P(Isolation, ARootInsideTheDataFolderShowsNothingElseOfIt) {
  put_file(data / "api.key", "hidden");
  put_file(data / "workspace/file", "visible");
  settings.roots = {data / "workspace"};

  EXPECT_THAT(shell("cat file ../api.key"), AllOf(HasSubstr("visible"), Not(HasSubstr("hidden"))));
}

TEST_P(Isolation, ARootMayBeNamedThroughALink) {
  put_file(workspace / "file", "visible");
  fs::create_symlink(workspace, folder.path() / "alias");
  settings.roots = {folder.path() / "alias/"};

  EXPECT_EQ(shell("cat file " + (folder.path() / "alias/file").string()), "visiblevisible");
  EXPECT_EQ(sandbox().roots().front(), workspace);
}

TEST_P(Isolation, ALinkPlantedInARootGrantsNothing) {
  put_file(folder.path() / "outside/canary", "canary-text");
  fs::create_directory(workspace / "tools");
  settings.read_paths = {workspace / "tools"};
  shell("rmdir tools; ln -s ../outside tools");
  Command command = script("cat tools/canary");
  command.launch.read_paths = {workspace / "tools"};

  EXPECT_NE(run(command).exit_code, 0);
}

TEST_P(Isolation, ReachesTheHostsNetworkOnlyWhenGranted) {
  const Listener listener;
  Command command = script("exec 3<>/dev/tcp/127.0.0.1/" + std::to_string(listener.port));

  EXPECT_NE(run(command).exit_code, 0);
  command.launch.host_network = true;
  EXPECT_EQ(run(command).exit_code, 0);
}

TEST_P(Isolation, CannotConnectToASocketUnderAReadPath) {
  const fs::path tools = fs::path("/var/tmp") / new_id("engine-test");
  fs::create_directory(tools);
  settings.read_paths = {tools};
  const FileDescriptor server(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  (tools / "socket").native().copy(address.sun_path, sizeof address.sun_path - 1);
  ASSERT_EQ(bind(server.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  listen(server.get(), 1);

  const std::string said =
      shell("python3 -c 'import socket,sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])' " +
            (tools / "socket").string());
  fs::remove_all(tools);

  if (GetParam() == SandboxMode::full &&
      testing::Value(sandbox().status().detail, testing::ContainsRegex("ABI [1-8]\\)"))) {
    GTEST_SKIP() << "Landlock guards Unix sockets from ABI 9";
  }
  EXPECT_THAT(said, HasSubstr("PermissionError"));
}

TEST_P(Isolation, SeccompRefusesTracingAndNamespacesButNotThreads) {
  put_file(workspace / "calls.py", R"(
import ctypes, errno, socket, threading
libc = ctypes.CDLL(None, use_errno=True)
def outcome(result): return errno.errorcode[ctypes.get_errno()] if result < 0 else "allowed"
print(outcome(libc.ptrace(0, 0, 0, 0)), outcome(libc.unshare(0x10000000)), outcome(libc.syscall(435, 0, 0)),
      outcome(libc.syscall(425, 0, 0)), outcome(libc.socket(socket.AF_ALG, socket.SOCK_SEQPACKET, 0)))
threading.Thread(target=print, args=["thread"]).start()
)");

  EXPECT_EQ(shell("python3 calls.py"), "EPERM EPERM ENOSYS ENOSYS EPERM\nthread\n");
}

TEST_P(Isolation, HasNoPrivilegesAndOnlyThreeDescriptors) {
  EXPECT_EQ(
      shell("grep -E '^(CapEff|NoNewPrivs|Seccomp|SigIgn|SigBlk):' /proc/self/status | tr -d '\\t'"),
      "SigBlk:0000000000000000\nSigIgn:0000000000000000\nCapEff:0000000000000000\nNoNewPrivs:1\nSeccomp:2\n");
  EXPECT_EQ(shell("ls /proc/$$/fd; echo err > /dev/stderr"), "0\n1\n2\nerr\n");
}

TEST_P(Isolation, LimitsMemory) {
  settings.memory_bytes = 200U << 20U;

  EXPECT_THAT(shell("python3 -c 'bytearray(300 << 20)'"), HasSubstr("MemoryError"));
}

TEST_P(Isolation, FindsTheSystemsProgramsWhenPathNamesOthers) {
  put_file(folder.path() / "shims/python3", "#!/bin/sh\necho shim");
  fs::permissions(folder.path() / "shims/python3", fs::perms::owner_all);
  settings.environment = {{"PATH", (folder.path() / "shims").string()}};

  EXPECT_EQ(shell("python3 -c 'print(6 * 7)'"), "42\n");
}

TEST_P(Isolation, CommitsWithoutAnIdentityAndPrefersTheRepositorys) {
  EXPECT_EQ(shell("git init -q && git config user.email own@example.com"), "");

  EXPECT_EQ(shell("echo a > a && git add . && git commit -qm first && git log --format='%an %ae'"),
            "Engine own@example.com\n");
}

TEST_P(Isolation, RootWorksInAnotherUsersWorkspace) {
  if (geteuid() != 0) {
    GTEST_SKIP() << "only root can give a folder away";
  }
  ASSERT_EQ(chown(workspace.c_str(), 4321, 4321), 0);
  fs::permissions(folder.path(), fs::perms::owner_all);

  EXPECT_EQ(shell("git init -q && echo a > a && touch ~/h $TMPDIR/t && echo ok > /dev/stdout"), "ok\n");
  EXPECT_EQ(shell("git add . && git commit -qm first && git log --format=%s"), "first\n");
  if (GetParam() == SandboxMode::full) {
    EXPECT_EQ(shell("stat -c %u:%g a; grep CapEff /proc/self/status"),
              "4321:4321\nCapEff:\t0000000000000000\n");
  }
}

using FullIsolation = SandboxFixture;

TEST_F(FullIsolation, GitsHooksAndConfigStayAsTheyAre) {
  shell("git init -q");
  const std::string config = read_whole_file(workspace / ".git/config").value();

  shell(
      "echo x > .git/hooks/pre-commit; echo x >> .git/config; rm .git/config; mv .git/hooks .git/h; mv .git "
      "g");

  EXPECT_FALSE(fs::exists(workspace / ".git/hooks/pre-commit"));
  EXPECT_TRUE(fs::exists(workspace / ".git/hooks"));
  EXPECT_EQ(read_whole_file(workspace / ".git/config").value(), config);
}

TEST_F(FullIsolation, GitProtectionFollowsNoLinkAndMakesNoPlaceholder) {
  put_file(data / "api.key", "hidden");
  shell("mkdir .git; ln -s ../../data .git/hooks");

  EXPECT_THAT(shell("cat .git/hooks/api.key"), Not(HasSubstr("hidden")));
  EXPECT_EQ(shell("ls -A . .git"), ".:\n.git\n\n.git:\nhooks\n");
}

TEST_F(FullIsolation, TheHelperIsPidOneAndOutOfReach) {
  settings.environment = {{"PLAIN", "plain-value"}};

  EXPECT_THAT(shell("cat /proc/1/comm /proc/1/environ; kill -9 1; echo alive"),
              AllOf(HasSubstr("engine-sandbox\nalive"), HasSubstr("environ: Permission denied")));
}

TEST_F(FullIsolation, AHelperInsideARootCannotBeReplaced) {
  fs::create_directories(workspace / "build/bin");
  fs::copy(settings.helper, workspace / "build/bin");
  settings.helper = workspace / "build/bin/engine-sandbox";

  EXPECT_EQ(
      shell("(rm build/bin/* || mv build/bin b || mv build b || chmod 0 build/bin/*) 2>&- || echo kept"),
      "kept\n");
}

TEST_F(FullIsolation, LimitsProcessesAndLeavesNoCoreFiles) {
  EXPECT_EQ(shell("test $(ulimit -Hu) -le 2048 && ulimit -Hc"), "0\n");
}

TEST_F(FullIsolation, TheProbeReportsTheLayers) {
  EXPECT_EQ(sandbox().status().state, SandboxStatus::State::unchecked);

  loop.run(sandbox().probe());

  EXPECT_EQ(sandbox().status().state, SandboxStatus::State::ok);
  EXPECT_THAT(sandbox().status().detail, HasSubstr("bubblewrap, seccomp and Landlock"));
}

TEST_F(FullIsolation, WithoutTheHelperNothingRuns) {
  settings.helper = folder.path() / "engine-sandbox";

  loop.run(sandbox().probe());

  EXPECT_EQ(sandbox().status().state, SandboxStatus::State::unavailable);
  EXPECT_THAT(sandbox().status().detail, HasSubstr("beside the Engine"));
  EXPECT_FALSE(loop.run(sandbox().run(script("touch ran"), {})));
  EXPECT_FALSE(fs::exists(workspace / "ran"));
}

TEST_F(FullIsolation, ASetUpFailureIsNotACommandsFailure) {
  Command command = script("true");
  command.launch.working_folder = workspace / "absent";

  const auto result = loop.run(sandbox().run(command, {}));

  ASSERT_FALSE(result);
  EXPECT_THAT(result.error().message, HasSubstr("absent: No such file"));
}

}  // namespace
}  // namespace engine::sandbox

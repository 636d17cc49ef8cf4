#include "net/child_process.hpp"

#include <csignal>

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/event_loop.hpp"
#include "net/pipe.hpp"

namespace engine::net {
namespace {

class ChildProcesses : public testing::Test {
 protected:
  ChildProcesses() { std::signal(SIGPIPE, SIG_IGN); }

  ChildProcess start(std::string script) {
    PipeEnds in = make_pipe().value();
    PipeEnds out = make_pipe().value();
    input = Pipe(loop.executor(), std::move(in.write));
    output = Pipe(loop.executor(), std::move(out.read));
    ProcessSpec spec{.arguments = {"/bin/bash", "-c", std::move(script)}, .environment = {"ONLY=this"}};
    spec.descriptors.push_back(std::move(in.read));
    spec.descriptors.push_back(std::move(out.write));
    return ChildProcess::start(loop.executor(), std::move(spec)).value();
  }

  std::string read_all() {
    std::string all;
    for (std::string more; !(more = loop.run(output.read())).empty();) {
      all += more;
    }
    return all;
  }

  EventLoop loop;
  Pipe input;
  Pipe output;
};

TEST_F(ChildProcesses, TakesMoreInputThanAPipeHolds) {
  ChildProcess child = start("wc -c; echo $ONLY; exit 7");

  EXPECT_TRUE(loop.run(input.write(std::string(1'000'000, 'x'))));
  input.close();

  EXPECT_EQ(read_all(), "1000000\nthis\n");
  EXPECT_EQ(loop.run(child.wait()), 7);
  EXPECT_EQ(loop.run(child.wait()), 7);
}

TEST_F(ChildProcesses, InheritsNoDescriptorLimitOrIgnoredSignal) {
  const FileDescriptor inheritable(fcntl(STDERR_FILENO, F_DUPFD, 50));
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);

  start("test -e /proc/$$/fd/50 && echo leaked; ulimit -n; trap -p");

  EXPECT_EQ(read_all(), "1024\n");
}

TEST_F(ChildProcesses, WaitingCanBeStoppedAndASignalShowsInTheExitCode) {
  ChildProcess child = start("read line");
  StopScope scope(loop.executor(), {});
  scope.stop_after(Duration(1));

  EXPECT_EQ(loop.run(output.read(scope.token())), "");
  EXPECT_EQ(loop.run(child.wait(scope.token())), std::nullopt);
  child.send_signal(SIGKILL);
  EXPECT_EQ(loop.run(child.wait()), 137);
  EXPECT_FALSE(loop.run(input.write("nobody reads")));
}

TEST_F(ChildProcesses, AMissingProgramIsAnError) {
#if __has_feature(thread_sanitizer)
  GTEST_SKIP() << "ThreadSanitizer turns vfork into fork, so the child cannot leave its errno";
#endif
  const auto child = ChildProcess::start(loop.executor(), {.arguments = {"/no/such/program"}});

  ASSERT_FALSE(child);
  EXPECT_EQ(child.error().message, "cannot start /no/such/program: No such file or directory");
}

}  // namespace
}  // namespace engine::net

#pragma once

#include <csignal>
#include <fstream>
#include <optional>

#include <gmock/gmock.h>

#include "base/event_loop.hpp"
#include "sandbox/sandbox.hpp"
#include "support/scratch_folder.hpp"

namespace engine {

inline void put_file(const fs::path& path, std::string_view content) {
  fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << content;
}

/// A real sandbox around an empty workspace. Change `settings` before its first use.
class SandboxFixture : public testing::Test {
 protected:
  SandboxFixture() {
    std::signal(SIGPIPE, SIG_IGN);
    fs::create_directories(workspace);
    fs::create_directories(data);
  }
  void TearDown() override { loop.abandon_work(); }

  sandbox::Sandbox& sandbox() {
    if (!sandbox_) {
      sandbox_.emplace(loop.executor(), settings);
    }
    return *sandbox_;
  }

  static sandbox::Command script(std::string text, std::string task_id = "task") {
    return {.launch = {.arguments = {"bash", "-c", std::move(text)}, .task_id = std::move(task_id)}};
  }

  sandbox::CommandResult run(sandbox::Command command, std::stop_token stop = {}) {
    auto result = loop.run(sandbox().run(std::move(command), std::move(stop)));
    if (!result) {
      throw std::runtime_error(result.error().message);
    }
    return std::move(*result);
  }

  /// Standard output, then standard error.
  std::string shell(std::string text, std::string task_id = "task") {
    const sandbox::CommandResult result = run(script(std::move(text), std::move(task_id)));
    return result.output.text() + result.errors.text();
  }

  /// Runs the loop until the condition holds, for a minute at most.
  bool eventually(const std::function<bool()>& condition) {
    for (int round = 0; round < 6000 && !condition(); ++round) {
      loop.run(sleep_for(Duration(10)));
    }
    return condition();
  }

  ScratchFolder folder;
  fs::path workspace = folder.path() / "workspace";
  fs::path data = folder.path() / "data";
  EventLoop loop;
  sandbox::SandboxSettings settings{
      .roots = {workspace}, .hidden = {data}, .scratch_folder = data / "scratch"};

 private:
  std::optional<sandbox::Sandbox> sandbox_;
};

}  // namespace engine

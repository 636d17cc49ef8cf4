#include "workspace/checkpoint_helper/git.hpp"

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <utility>

#include <sys/mman.h>
#include <sys/wait.h>

namespace engine::workspace::checkpoint_helper {
namespace {

namespace fs = std::filesystem;

std::FILE* start(std::string_view command, const std::string& subject, int output) {
  setenv("SUBJECT", subject.c_str(), 1);
  const std::string script = "exec >&" + std::to_string(output) + " " + std::string(command);
  std::FILE* input = popen(script.c_str(), "we");  // NOLINT(bugprone-command-processor): a constant
  if (input == nullptr) {
    throw std::system_error(errno, std::generic_category(), "cannot start git");
  }
  return input;
}

}  // namespace

void open_store() {
  // A git that has failed says why itself.
  std::signal(SIGPIPE, SIG_IGN);
  clearenv();
  setenv("PATH", "/usr/local/bin:/usr/bin:/bin", 1);
  setenv("GIT_CONFIG_NOSYSTEM", "1", 1);
  setenv("GIT_DIR", fs::current_path().c_str(), 1);
  // `git init` would leave a lock behind if it were killed.
  if (!fs::exists("HEAD") || fs::is_empty("HEAD")) {
    fs::create_directories("objects/pack");
    fs::create_directory("refs");
    std::ofstream("HEAD") << "ref: refs/heads/main\n";
  }
}

Git::Git(std::string_view command, const std::string& subject)
    : command_(command), output_(memfd_create("output", 0)), input_(start(command, subject, output_.get())) {}

Git::~Git() {
  if (input_ != nullptr) {
    pclose(input_);
  }
}

void Git::feed(std::string_view input) {
  std::fwrite(input.data(), 1, input.size(), input_);
}

std::ifstream Git::finish(int max_ok_status) {
  const int status = pclose(std::exchange(input_, nullptr));
  std::ifstream output("/proc/self/fd/" + std::to_string(output_.get()));
  if (!WIFEXITED(status) || WEXITSTATUS(status) > max_ok_status) {
    throw std::runtime_error(command_ + " failed");
  }
  return output;
}

std::string read_all(const std::istream& stream) {
  std::ostringstream bytes;
  bytes << stream.rdbuf();
  return std::move(bytes).str();
}

}  // namespace engine::workspace::checkpoint_helper

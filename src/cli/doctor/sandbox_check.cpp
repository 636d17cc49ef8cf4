#include <cstdlib>

#include <fmt/format.h>
#include <unistd.h>

#include "base/event_loop.hpp"
#include "base/files.hpp"
#include "cli/doctor/checks.hpp"
#include "documents/documents.hpp"
#include "sandbox/sandbox.hpp"

namespace engine::cli::doctor {
namespace {

struct Program {
  const char* name;
  std::string_view package;
  std::string_view needed_by;
  const char* version_argument = "--version";
};

constexpr std::array programs{Program{"/bin/bash", "bash", "the bash tool"},
                              Program{"rg", "ripgrep", "the grep and find tools"},
                              Program{"git", "git", "checkpoints and work in repositories"},
                              Program{"jq", "jq", "hooks that read their input with it"},
                              Program{"gm", "graphicsmagick", "scaling down large images", "version"},
                              Program{"pdftotext", "poppler-utils", "reading PDFs", "-v"}};

/// Stands in for the default root, which only an Engine's first start creates.
class TemporaryRoot {
 public:
  TemporaryRoot() {
    if (mkdtemp(path_.data()) == nullptr) {
      throw std::system_error(errno, std::generic_category(), "cannot create " + path_);
    }
  }
  TemporaryRoot(const TemporaryRoot&) = delete;
  TemporaryRoot& operator=(const TemporaryRoot&) = delete;
  ~TemporaryRoot() { std::remove(path_.c_str()); }

  [[nodiscard]] fs::path path() const { return path_; }

 private:
  std::string path_ = fs::temp_directory_path() / "engine-doctor-XXXXXX";
};

Async<> examine(sandbox::Sandbox& sandbox, Findings& findings) {
  co_await sandbox.probe();
  const sandbox::SandboxStatus status = sandbox.status();
  if (status.state == sandbox::SandboxStatus::State::unavailable) {
    findings.fail("sandbox", status.detail,
                  "As above, or see \"When it cannot start\" in docs/reference/sandbox.md. Until then no "
                  "tool can run a command.");
    co_return;
  }
  if (status.state == sandbox::SandboxStatus::State::degraded) {
    findings.warn("sandbox", status.detail,
                  "Restore the missing layer; docs/reference/sandbox.md says what each one protects.");
  } else {
    findings.ok("sandbox", status.detail);
  }
  for (const Program& program : programs) {
    sandbox::Command command{.launch = {.arguments = {program.name, program.version_argument}}};
    const auto result = co_await sandbox.run(std::move(command), {});
    if (!result || result->exit_code != 0) {
      findings.warn(
          "sandbox",
          fmt::format("{} does not run in it, and is needed for {}", program.name, program.needed_by),
          fmt::format("Install the {} package, or add its folder to SANDBOX_READ_PATHS.", program.package));
    }
  }
  documents::Source sample{.bytes = "a,b", .media_type = "text/csv"};
  if (const auto pages = co_await documents::extract(sandbox, std::move(sample), {}); !pages) {
    findings.fail(
        "documents", pages.error().message,
        "Install the Engine again: engine-document must stay beside it, and needs libzip and expat.");
  }
}

}  // namespace

void check_sandbox(sandbox::SandboxSettings settings, Findings& findings) {
  std::optional<TemporaryRoot> stand_in;
  if (std::error_code absent; !fs::is_directory(settings.roots.front(), absent)) {
    settings.roots = {stand_in.emplace().path()};
  }
  EventLoop loop;
  sandbox::Sandbox sandbox(loop.executor(), std::move(settings));
  loop.run(examine(sandbox, findings));
  loop.abandon_work();
}

void check_checkpoints(Findings& findings) {
  if (const fs::path helper = program_folder() / "engine-checkpoint"; access(helper.c_str(), X_OK) != 0) {
    findings.fail("rewind", "cannot run " + helper.string(),
                  "Install the Engine again: its helpers must stay beside it.");
  }
}

}  // namespace engine::cli::doctor

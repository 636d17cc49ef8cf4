#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "sandbox/jobs.hpp"
#include "tools/tool.hpp"

namespace engine::builtins {

/// Writes to interactive jobs, and remembers what each has been sent. A job may be a shell or an interpreter,
/// so a new line is judged together with the job's command and all the lines before it.
class JobInputs {
 public:
  /// `limits` are those that the job runs under.
  void add(const std::shared_ptr<sandbox::Job>& job, sandbox::PathLimits limits);

  /// One command that does what the job will have done once it has read `text`: its own command, with all its
  /// input as a here-document. Nothing if there is no such interactive job. Safe on any thread.
  [[nodiscard]] std::optional<std::string> as_command(std::string_view job_id, std::string_view text) const;

  /// Sends `text` as whole lines, provided that the call's review was of exactly that.
  Async<ToolOutput> write(std::string job_id, std::string text, tools::CallContext context);

 private:
  struct Entry {
    std::weak_ptr<sandbox::Job> job;
    std::string command;
    sandbox::PathLimits limits;
    std::string sent;
    bool is_writing = false;
  };

  /// Only the event loop changes the entries, so it may read them without the lock.
  mutable std::mutex mutex_;
  std::map<std::string, Entry, std::less<>> entries_;
};

ToolOutput no_interactive_job();

}  // namespace engine::builtins

#pragma once

// withholding/ exists because refusing `cat .env` protects nothing if `grep -r DATABASE_URL .` prints the
// same line. It masks the secrets of restricted files in what a tool gives the model, until the task may read
// the file.

#include "agent/extension.hpp"
#include "base/worker_pool.hpp"
#include "withholding/restricted_files.hpp"

namespace engine::withholding {

class Withholding : public agent::Extension {
 public:
  Withholding(std::vector<fs::path> roots, security::Secrets& secrets, WorkerPool& workers)
      : files_(std::move(roots), secrets), secrets_(secrets), workers_(workers) {}

  /// Call it before a client is shown anything, since stored results may hold such secrets.
  void start(journal::Journal& journal);

  /// Masks the secrets of all restricted files, for text that no call has read.
  Async<std::string> mask(std::string text);

  Async<> before_tool(agent::Turn& turn, agent::ToolUse& use) override;
  Async<> before_preview() override { return refresh(); }
  Async<> after_tool(agent::Turn& turn, agent::ToolUse& use, ToolOutput& output) override;

 private:
  Async<> refresh();
  void allow_reads(agent::Turn& turn, const std::vector<fs::path>& reads, std::string_view output);
  std::shared_ptr<const security::scan::KnownValues> values_to_withhold(agent::Turn& turn);

  RestrictedFiles files_;
  const security::Secrets& secrets_;
  WorkerPool& workers_;
};

}  // namespace engine::withholding

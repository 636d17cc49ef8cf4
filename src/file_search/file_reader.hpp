#pragma once

#include <expected>
#include <span>

#include "base/worker_pool.hpp"
#include "file_search/survey.hpp"
#include "sandbox/sandbox.hpp"
#include "types/message.hpp"

namespace engine::file_search {

inline constexpr std::int64_t max_text_file_bytes = 4 << 20;

/// Lists and reads files in the sandbox, within one call's limits.
class FileReader {
 public:
  FileReader(sandbox::Sandbox& sandbox, sandbox::PathLimits limits, std::stop_token stop)
      : sandbox_(sandbox), limits_(std::move(limits)), stop_(std::move(stop)) {}

  /// The paths that are not ignored, each with a NUL after it.
  Async<std::expected<std::string, ToolOutput>> list(const std::vector<fs::path>& tops);
  /// Take the result apart with `take_text`, on a worker.
  Async<std::expected<std::string, ToolOutput>> read(std::span<SurveyedFile* const> files);
  /// The text of a document, or the reason why it has none.
  Async<std::expected<FileText, ToolOutput>> extract(fs::path path, WorkerPool& workers);

 private:
  sandbox::Sandbox& sandbox_;
  sandbox::PathLimits limits_;
  std::stop_token stop_;
};

/// Removes the next file from what `read` gave. Nothing if its text must be extracted.
std::optional<FileText> take_text(std::string_view& batch);

}  // namespace engine::file_search

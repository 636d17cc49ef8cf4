#include "file_search/file_reader.hpp"

#include "base/text.hpp"
#include "builtins/ripgrep.hpp"
#include "documents/documents.hpp"
#include "sandbox/command_report.hpp"
#include "sandbox/helper/file_batch.hpp"

namespace engine::file_search {
namespace {

using sandbox::helper::BatchedKind;

/// Far more than a batch holds, in case its files have grown since they were surveyed.
constexpr std::size_t max_read_batch_bytes = 64U << 20U;

FileText text_of(const std::vector<documents::Page>& pages) {
  FileText text;
  for (const documents::Page& page : pages) {
    for (Passage& passage : passages_of(page.text)) {
      text.passages.push_back({page.label.empty() ? passage.place : page.label, std::move(passage.text)});
    }
  }
  if (text.passages.empty()) {
    text.problem = "no text was found in it";
  }
  return text;
}

}  // namespace

Async<std::expected<std::string, ToolOutput>> FileReader::list(const std::vector<fs::path>& tops) {
  // Threads cost ripgrep more than they save when it only lists.
  return builtins::list_files(
      sandbox_, builtins::ripgrep({.limits = limits_}, {"--files", "--threads=1"}, tops), stop_);
}

Async<std::expected<std::string, ToolOutput>> FileReader::read(std::span<SurveyedFile* const> files) {
  sandbox::Command command{.launch = {.arguments = {"read-many", std::to_string(max_text_file_bytes)},
                                      .file_operation = true,
                                      .limits = limits_,
                                      .git = sandbox::GitAccess::mounts_only},
                           .limit = {.head = max_read_batch_bytes, .tail = 0},
                           .end_when_full = true};
  for (const SurveyedFile* file : files) {
    command.input.append(file->path).push_back('\0');
  }
  auto result = co_await sandbox_.run(std::move(command), stop_);
  if (!result || result->ending != sandbox::Ending::exited || result->exit_code != 0) {
    co_return std::unexpected(builtins::failure_of(std::move(result)));
  }
  co_return std::move(result->output.head);
}

Async<std::expected<FileText, ToolOutput>> FileReader::extract(fs::path path, WorkerPool& workers) {
  documents::Source source{.path = std::move(path), .launch = {.limits = limits_}};
  const auto pages = co_await documents::extract(sandbox_, std::move(source), stop_);
  if (pages) {
    co_return co_await workers.run([&] { return text_of(*pages); });
  }
  const Reason reason = pages.error().reason;
  if (reason == Reason::cancelled || reason == Reason::sandbox_unavailable) {
    co_return std::unexpected(ToolOutput{.error = pages.error()});
  }
  co_return FileText{.problem = pages.error().message, .may_pass = reason == Reason::unavailable};
}

std::optional<FileText> take_text(std::string_view& batch) {
  const auto kind = static_cast<BatchedKind>(batch.at(0));
  const std::size_t start = batch.find('\n') + 1;
  const auto size = static_cast<std::size_t>(parse_integer(batch.substr(1, start - 2)).value());
  const std::string_view content = batch.substr(start, size);
  batch.remove_prefix(start + content.size());
  switch (kind) {
    case BatchedKind::text:
      return FileText{.passages = passages_of(to_valid_utf8(without_bom(content)))};
    case BatchedKind::wide_text:
      return std::nullopt;
    case BatchedKind::binary:
      return FileText();
    case BatchedKind::too_large:
      return FileText{.problem = "it is over 4 MiB, so use grep"};
    case BatchedKind::unreadable:
      break;
  }
  return FileText{.problem = "it cannot be read", .may_pass = true};
}

}  // namespace engine::file_search

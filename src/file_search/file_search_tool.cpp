#include <fmt/format.h>

#include "base/text.hpp"
#include "builtins/path_tool.hpp"
#include "builtins/ripgrep.hpp"
#include "file_search/file_search.hpp"
#include "file_search/search.hpp"

namespace engine::file_search {
namespace {

constexpr builtins::PathTool::Kind kind{
    .name = "file_search",
    .description =
        "Find the passages most relevant to a question in the "
        "workspace's text files and documents (PDF, Word, "
        "Excel, PowerPoint), best first, with their lines or pages. For "
        "exact text or every occurrence, use grep.",
    .schema = R"({
      "type": "object",
      "properties": {
        "query": {"type": "string", "minLength": 1, "description": "Words that the passage is likely to hold."},
        "path": {"type": "string", "description": "Only this file or folder."},
        "limit": {"type": "integer", "minimum": 1, "maximum": 30, "description": "The most files. The default is 5."}
      },
      "required": ["query"]
    })",
    .access = permissions::PathAccess::read,
    .verb = "Search",
    .summary = "file_search(query): find relevant passages in files and documents"};

constexpr std::uint64_t default_limit = 5;
/// Past this, each further file shows only its best passage.
constexpr std::size_t ample_bytes = 20'000;

std::string findings_text(const Findings& findings, const Workspace& workspace) {
  std::string text = findings.hits.empty() ? "No matches.\n" : "";
  for (const FileHit& hit : findings.hits) {
    for (const Passage& passage : hit.passages) {
      text += fmt::format("{}[{}: {}]\n{}\n", text.empty() ? "" : "\n",
                          builtins::shown_path(hit.path, workspace), passage.place, passage.text);
      if (text.size() > ample_bytes) {
        break;
      }
    }
  }
  for (const Findings::Skipped& file : findings.skipped) {
    text += fmt::format("[Not searched: {}: {}]\n", builtins::shown_path(file.path, workspace), file.problem);
  }
  if (findings.skipped_count > findings.skipped.size()) {
    text += fmt::format("[Not searched: {} more such files.]\n",
                        findings.skipped_count - findings.skipped.size());
  }
  for (const std::string& shortfall : findings.shortfalls) {
    text += fmt::format("[{}]\n", shortfall);
  }
  return to_valid_utf8(text);
}

class FileSearchTool : public builtins::PathTool {
 public:
  FileSearchTool(sandbox::Sandbox& sandbox, FileSearch& file_search)
      : PathTool(sandbox, kind), file_search_(file_search) {}

 private:
  void complete_review(tools::CallReview& review, const json::object& /*input*/,
                       const builtins::ToolPath& path) const override {
    if (path.restriction) {
      review.refusal = tool_failure(Reason::permission_denied,
                                    to_valid_utf8(*path.restriction + ", which is never indexed; use grep"));
    }
  }

  Async<ToolOutput> run_on(builtins::ToolPath path, json::object input, tools::CallContext context) override {
    if (!path.task_id.empty()) {
      co_return tool_failure(Reason::invalid_input,
                             "file_search covers only the workspace; use grep or read_file");
    }
    if (auto refusal = builtins::refusal_to_search(path)) {
      co_return std::move(*refusal);
    }
    Scope scope{
        .tops = string_at(input, "path").empty() ? context.workspace.roots : std::vector{path.resolved},
        .filter = context.authoriser->filter_below(path.resolved),
        .closed = context.limits.closed};
    Query query{.text = std::string(string_at(input, "query")),
                .limit = builtins::count_at(input, "limit", default_limit)};
    const auto findings =
        co_await file_search_.search(std::move(scope), std::move(query), context.limits, context.stop);
    co_return findings ? ToolOutput{.text = findings_text(*findings, context.workspace)} : findings.error();
  }

  FileSearch& file_search_;
};

}  // namespace

std::shared_ptr<tools::Tool> make_file_search_tool(sandbox::Sandbox& sandbox, FileSearch& file_search) {
  return std::make_shared<FileSearchTool>(sandbox, file_search);
}

}  // namespace engine::file_search

#include <fmt/format.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "builtins/builtin_tools.hpp"
#include "builtins/file_operation.hpp"
#include "builtins/path_tool.hpp"
#include "documents/documents.hpp"
#include "tools/seen_files.hpp"

namespace engine::builtins {
namespace {

constexpr PathTool::Kind read_file{
    .name = "read_file",
    .description =
        "Read a text file, an image (PNG, JPEG, GIF, WebP) or a document (PDF, Word, Excel, PowerPoint, "
        "notebook) in the workspace, about 50 KB at a time. Text comes exactly as it is stored, without line "
        "numbers. A document's text comes under the labels of its pages, slides or sheets; cite those. A "
        "last "
        "line in square brackets is not part of the file: it says how to go on.",
    .schema = R"({
      "type": "object",
      "properties": {
        "path": {"type": "string", "minLength": 1, "description": "Absolute, or relative to the workspace."},
        "offset": {"type": "integer", "minimum": 0, "description": "The line to start at. The first is 1."},
        "limit": {"type": "integer", "minimum": 1, "description": "The most lines to return."},
        "byte_offset": {"type": "integer", "minimum": 0,
                        "description": "Only for a line longer than a page: the bytes of it to skip."},
        "raw": {"type": "boolean", "description": "Give a notebook's JSON, to edit it."}
      },
      "required": ["path"]
    })",
    .access = permissions::PathAccess::read,
    .verb = "Read"};

ToolOutput page_output(std::string_view content, std::string note) {
  if (content.empty()) {
    note = "The file is empty.";
  }
  if (!is_valid_utf8(content)) {
    note +=
        " The file is not UTF-8, but in an encoding such as Windows-1252 (cp1252). Bytes that are not UTF-8 "
        "are shown as U+FFFD, and edit_file keeps them. To see them, use bash and iconv.";
  }
  ToolOutput output{.text = to_valid_utf8(content)};
  if (!note.empty()) {
    output.text += fmt::format("{}[{}]", content.empty() ? "" : "\n", trim(note));
  }
  return output;
}

/// Whether a read gave the whole file, or as much of its start as a page holds.
bool reads_from_start(const json::object& input, const Printed& printed) {
  const bool stops_early =
      (input.contains("limit") && !printed.note.empty()) || documents::has_selection(input);
  return count_at(input, "offset", 1) <= 1 && count_at(input, "byte_offset", 0) == 0 && !stops_early;
}

/// The helper tells most documents by their content. These are the other reads that need the extractor.
bool wants_document(const fs::path& path, const json::object& input) {
  return documents::has_selection(input) || (documents::has_document_name(path) && !flag_at(input, "raw"));
}

PathTool::Kind with_selection_parameters(PathTool::Kind kind) {
  static const std::string schema = [&] {
    json::object parsed = parse_stored_json(kind.schema).as_object();
    documents::add_selection_parameters(parsed);
    return dump(parsed);
  }();
  kind.schema = schema;
  return kind;
}

class ReadFileTool : public PathTool {
 public:
  explicit ReadFileTool(sandbox::Sandbox& sandbox)
      : PathTool(sandbox, with_selection_parameters(read_file)) {}

 private:
  Async<ToolOutput> run_on(ToolPath path, json::object input, tools::CallContext context) override {
    std::vector<std::string> arguments{
        "read", path.resolved, std::to_string(std::max<std::uint64_t>(count_at(input, "offset", 1), 1)),
        std::to_string(wants_document(path.resolved, input) ? 0 : count_at(input, "limit", UINT32_MAX)),
        std::to_string(count_at(input, "byte_offset", 0))};
    const auto printed = co_await run_file_operation(sandbox(), path, std::move(arguments), "",
                                                     sandbox::GitAccess::mounts_only, context);
    if (!printed) {
      co_return printed.error();
    }
    if (tools::SeenFiles* seen = context.seen_files;
        seen != nullptr && seen->version_of(path.resolved).empty()) {
      seen->record(path.resolved, printed->version);
    } else if (seen != nullptr && reads_from_start(input, *printed)) {
      // Only a read from the start counts, because a read of another part could miss the change.
      seen->record_read(path.resolved, printed->version);
    }
    const std::string type = printed->output.substr(0, printed->output.find('\n'));
    const std::string_view content = std::string_view(printed->output).substr(type.size() + 1);
    if (type == "document") {
      documents::Source source{.path = path.resolved,
                               .launch = {.task_id = path.task_id, .limits = context.limits}};
      documents::ExcerptRequest request{.selection = std::move(input)};
      co_return documents::to_tool_output(
          co_await documents::read_excerpt(sandbox(), std::move(source), std::move(request), context.stop));
    }
    if (!type.starts_with("image/")) {
      co_return page_output(content, printed->note);
    }
    co_return ToolOutput{
        .text = fmt::format("[An image: {}, {} bytes.]", type, content.size()),
        .media = {{.media_type = type, .base64 = std::make_shared<std::string>(to_base64(content))}}};
  }
};

}  // namespace

std::shared_ptr<tools::Tool> make_read_file_tool(sandbox::Sandbox& sandbox) {
  return std::make_shared<ReadFileTool>(sandbox);
}

}  // namespace engine::builtins

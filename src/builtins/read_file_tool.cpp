#include <fmt/format.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "builtins/builtin_tools.hpp"
#include "builtins/file_operation.hpp"
#include "builtins/path_tool.hpp"
#include "tools/seen_files.hpp"

namespace engine::builtins {
namespace {

constexpr PathTool::Kind read_file{
    .name = "read_file",
    .description =
        "Read a text file or an image (PNG, JPEG, GIF, WebP) in the workspace. Text comes exactly as it is "
        "stored, without line numbers, in pages of about 50 KB. A last line in square brackets is not part "
        "of the file: it says how to get the next page.",
    .schema = R"({
      "type": "object",
      "properties": {
        "path": {"type": "string", "minLength": 1, "description": "Absolute, or relative to the workspace."},
        "offset": {"type": "integer", "minimum": 0, "description": "The line to start at. The first is 1."},
        "limit": {"type": "integer", "minimum": 1, "description": "The most lines to return."},
        "byte_offset": {"type": "integer", "minimum": 0,
                        "description": "Only for a line longer than a page: the bytes of it to skip."}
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
  const bool stops_early = input.contains("limit") && !printed.note.empty();
  return count_at(input, "offset", 1) <= 1 && count_at(input, "byte_offset", 0) == 0 && !stops_early;
}

class ReadFileTool : public PathTool {
 public:
  explicit ReadFileTool(sandbox::Sandbox& sandbox) : PathTool(sandbox, read_file) {}

 private:
  Async<ToolOutput> run_on(ToolPath path, json::object input, tools::CallContext context) override {
    std::vector<std::string> arguments{
        "read", path.resolved, std::to_string(std::max<std::uint64_t>(count_at(input, "offset", 1), 1)),
        std::to_string(count_at(input, "limit", UINT32_MAX)),
        std::to_string(count_at(input, "byte_offset", 0))};
    const auto printed = co_await run_file_operation(sandbox(), std::move(arguments), "",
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

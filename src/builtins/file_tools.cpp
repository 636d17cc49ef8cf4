#include <set>

#include <fmt/format.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "builtins/builtin_tools.hpp"
#include "builtins/path_tool.hpp"
#include "sandbox/command_report.hpp"
#include "sandbox/helper/plan.hpp"
#include "security/secrets.hpp"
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

constexpr PathTool::Kind write_file{
    .name = "write_file",
    .description =
        "Create a file in the workspace, with any missing folders, or replace all of its content. A file "
        "that is replaced keeps its mode, BOM and CRLF line ends. One that has changed since you read it "
        "is not replaced. To change part of a file, use edit_file.",
    .schema = R"({
      "type": "object",
      "properties": {
        "path": {"type": "string", "minLength": 1, "description": "Absolute, or relative to the workspace."},
        "content": {"type": "string", "description": "The whole text of the file."}
      },
      "required": ["path", "content"]
    })",
    .access = permissions::PathAccess::write,
    .verb = "Write"};

constexpr PathTool::Kind edit_file{
    .name = "edit_file",
    .description =
        "Replace text in a file in the workspace, and leave the rest as it is. Read the file first: old_text "
        "must match exactly, indentation included, and only once unless replace_all is set. LF matches CRLF, "
        "and the file keeps its line ends.",
    .schema = R"({
      "type": "object",
      "properties": {
        "path": {"type": "string", "minLength": 1, "description": "Absolute, or relative to the workspace."},
        "old_text": {"type": "string", "minLength": 1,
                     "description": "The text to replace, with enough around it to be unique."},
        "new_text": {"type": "string", "description": "What takes its place. Empty deletes it."},
        "replace_all": {"type": "boolean", "description": "Replace every occurrence."}
      },
      "required": ["path", "old_text", "new_text"]
    })",
    .access = permissions::PathAccess::write,
    .verb = "Edit"};

/// What one of the helper's file operations printed.
struct Printed {
  std::string version;
  std::string output;
  std::string note;
};

Async<std::expected<Printed, ToolOutput>> run_file_operation(sandbox::Sandbox& sandbox,
                                                             std::vector<std::string> arguments,
                                                             std::string input, sandbox::GitAccess git,
                                                             tools::CallContext context) {
  sandbox::Command command{.launch = {.arguments = std::move(arguments),
                                      .file_operation = true,
                                      .limits = context.limits,
                                      .git = git,
                                      .writes = context.writes},
                           .input = std::move(input),
                           .limit = {.head = 20U << 20U, .tail = 0}};
  auto result = co_await sandbox.run(std::move(command), context.stop);
  if (result && git == sandbox::GitAccess::guarded &&
      result->errors.head.starts_with(sandbox::helper::git_note_start)) {
    co_return std::unexpected(tool_failure(Reason::permission_denied, trim(result->errors.text())));
  }
  // An operation that finished while it was being cancelled has still taken effect.
  const bool has_run = result && !result->output.head.empty();
  if (has_run && result->exit_code == 0) {
    const std::string& lines = result->output.head;
    const std::size_t version_end = lines.find('\n');
    co_return Printed{.version = lines.substr(0, version_end),
                      .output = lines.substr(version_end + 1),
                      .note = result->errors.text()};
  }
  if (result && result->exit_code == 1) {
    co_return std::unexpected(ToolOutput{.error = parse_tool_error(trim(result->errors.text()))});
  }
  co_return std::unexpected(ToolOutput{.error = sandbox::to_tool_output(result).error});
}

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

/// Lets one call at a time write each file, whichever task or sub-agent makes it.
class FileLocks {
 public:
  /// The file is free again when this is destroyed.
  using Lock = std::shared_ptr<void>;

  /// Null if `stop` comes first.
  Async<Lock> lock(fs::path path, std::stop_token stop) {
    while (locked_.contains(path)) {
      if (co_await unlocked_.wait(stop) == Wake::stopped) {
        co_return nullptr;
      }
    }
    co_return Lock(this, [this, entry = locked_.insert(std::move(path)).first](void* /*self*/) {
      locked_.erase(entry);
      unlocked_.notify_all();
    });
  }

 private:
  std::set<fs::path> locked_;
  Signal unlocked_;
};

/// A tool that changes the file at its path.
class WritingTool : public PathTool {
 public:
  WritingTool(sandbox::Sandbox& sandbox, const Kind& kind, std::shared_ptr<FileLocks> locks)
      : PathTool(sandbox, kind), locks_(std::move(locks)) {}

 protected:
  /// Runs a file operation when no other call writes the file, and tells it which version the caller knows.
  Async<ToolOutput> change(ToolPath path, std::vector<std::string> arguments, std::string input,
                           tools::CallContext context) {
    const FileLocks::Lock lock = co_await locks_->lock(path.resolved, context.stop);
    if (!lock) {
      co_return tool_failure(Reason::cancelled, "the call was ended before it changed the file");
    }
    tools::SeenFiles* seen = context.seen_files;
    arguments.push_back(seen != nullptr ? seen->version_of(path.resolved) : "");
    // A path in a `.git` is restricted, so the person has agreed to exactly this write.
    const bool is_approved = path.restriction && path.resolved.native().contains("/.git/");
    const auto printed = co_await run_file_operation(
        sandbox(), std::move(arguments), std::move(input),
        is_approved ? sandbox::GitAccess::mounts_only : sandbox::GitAccess::guarded, context);
    if (!printed) {
      co_return printed.error();
    }
    if (seen != nullptr) {
      seen->record(path.resolved, printed->version);
    }
    co_return ToolOutput{.text = to_valid_utf8(printed->output)};
  }

 private:
  std::shared_ptr<FileLocks> locks_;
};

class WriteFileTool : public WritingTool {
 public:
  using WritingTool::WritingTool;

 private:
  Async<ToolOutput> run_on(ToolPath path, json::object input, tools::CallContext context) override {
    const std::string_view content = string_at(input, "content");
    if (security::contains_mask(content)) {
      co_return mask_refusal();
    }
    if (string_at(input, "path").ends_with('/')) {
      co_return tool_failure(Reason::not_a_file, "the path ends with a slash, so it names a folder");
    }
    std::vector<std::string> arguments{"write", path.resolved};
    co_return co_await change(std::move(path), std::move(arguments), std::string(content),
                              std::move(context));
  }
};

class EditFileTool : public WritingTool {
 public:
  using WritingTool::WritingTool;

 private:
  Async<ToolOutput> run_on(ToolPath path, json::object input, tools::CallContext context) override {
    const std::string_view old_text = string_at(input, "old_text");
    const std::string_view new_text = string_at(input, "new_text");
    // A mask in old_text matches only where the file really has one.
    if (security::contains_mask(new_text) && !security::contains_mask(old_text)) {
      co_return mask_refusal();
    }
    std::vector<std::string> arguments{"edit", path.resolved, std::to_string(old_text.size()),
                                       flag_at(input, "replace_all") ? "all" : "one"};
    const ToolOutput output = co_await change(std::move(path), std::move(arguments),
                                              fmt::format("{}{}", old_text, new_text), std::move(context));
    const bool found_no_match = output.error && output.error->reason == Reason::no_match;
    co_return (found_no_match && security::contains_mask(old_text)) ? mask_refusal() : output;
  }
};

}  // namespace

tools::ToolList make_file_tools(sandbox::Sandbox& sandbox) {
  const auto locks = std::make_shared<FileLocks>();
  return {std::make_shared<ReadFileTool>(sandbox),
          std::make_shared<WriteFileTool>(sandbox, write_file, locks),
          std::make_shared<EditFileTool>(sandbox, edit_file, locks)};
}

}  // namespace engine::builtins

#include <set>

#include <fmt/format.h>

#include "base/text.hpp"
#include "builtins/builtin_tools.hpp"
#include "builtins/file_operation.hpp"
#include "builtins/path_tool.hpp"
#include "security/secrets.hpp"
#include "tools/seen_files.hpp"

namespace engine::builtins {
namespace {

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
  return {std::make_shared<WriteFileTool>(sandbox, write_file, locks),
          std::make_shared<EditFileTool>(sandbox, edit_file, locks)};
}

}  // namespace engine::builtins

#include <set>

#include <re2/re2.h>

#include "base/text.hpp"
#include "builtins/builtin_tools.hpp"
#include "builtins/file_operation.hpp"
#include "builtins/path_tool.hpp"
#include "security/secrets.hpp"
#include "tools/seen_files.hpp"

namespace engine::builtins {
namespace {

/// The context of a change may show the end of a private key without the line that masking knows it by.
std::string with_key_ends_masked(std::string diff) {
  static const RE2 end(
      R"((\n[ +-][ \t]*)(?:[A-Za-z0-9+/=]+\r?\n[ +-][ \t]*)+(-----END [A-Z0-9 ]*PRIVATE KEY))");
  RE2::GlobalReplace(&diff, end, "\\1[REDACTED:private-key]\\1\\2");
  return diff;
}

constexpr PathTool::Kind write_file{
    .name = "write_file",
    .description =
        "Create a file in the workspace, with any missing folders, or replace all of its content. A "
        "replaced file keeps its mode, BOM and CRLF line ends. To change part of a file, use edit_file.",
    .schema = R"({
      "type": "object",
      "properties": {
        "path": {"type": "string", "minLength": 1, "description": "Absolute, or relative to the workspace."},
        "content": {"type": "string"}
      },
      "required": ["path", "content"]
    })",
    .access = permissions::PathAccess::write,
    .verb = "Write"};

constexpr PathTool::Kind edit_file{
    .name = "edit_file",
    .description =
        "Replace text in a file, and leave the rest as it is. Read the file first: old_text "
        "must match exactly, indentation included, and only once unless replace_all is set. LF matches CRLF, "
        "and the file keeps its line ends. For several changes to one file, give edits instead.",
    .schema = R"({
      "type": "object",
      "properties": {
        "path": {"type": "string", "minLength": 1, "description": "Absolute, or relative to the workspace."},
        "old_text": {"type": "string", "minLength": 1,
                     "description": "The text to replace, with enough around it to be unique."},
        "new_text": {"type": "string", "description": "What takes its place. Empty deletes it."},
        "replace_all": {"type": "boolean", "description": "Replace every occurrence."},
        "edits": {
          "type": "array", "maxItems": 100,
          "description": "Applied in order, each to the result of the one before. If one fails, none is made.",
          "items": {
            "type": "object",
            "properties": {
              "old_text": {"type": "string", "minLength": 1},
              "new_text": {"type": "string"},
              "replace_all": {"type": "boolean"}
            },
            "required": ["old_text", "new_text"]
          }
        }
      },
      "required": ["path"]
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

/// What the helper is to do to a file.
struct Change {
  std::string operation;
  /// Those that follow the ones which every change has.
  std::vector<std::string> arguments;
  std::string input;
  /// A mask in old_text matches only where the file really has one.
  bool looks_for_mask = false;
};

/// A tool that changes the file at its path.
class WritingTool : public PathTool {
 public:
  WritingTool(sandbox::Sandbox& sandbox, const Kind& kind, std::shared_ptr<FileLocks> locks)
      : PathTool(sandbox, kind), locks_(std::move(locks)) {}

 protected:
  /// `seen` is the version of the file that the conversation knows, if any.
  [[nodiscard]] virtual std::expected<Change, ToolOutput> plan(const ToolPath& path,
                                                               const json::object& input,
                                                               std::string_view seen) const = 0;

  void complete_review(tools::CallReview& review, const json::object& /*input*/,
                       const ToolPath& /*path*/) const override {
    review.diff = [this](json::object input, tools::CallContext context) {
      return preview(std::move(input), std::move(context));
    };
  }

 private:
  enum class Mode { apply, preview };

  Async<ToolOutput> run_on(ToolPath path, json::object input, tools::CallContext context) final {
    const FileLocks::Lock lock = co_await locks_->lock(path.on_host, context.stop);
    if (!lock) {
      co_return tool_failure(Reason::cancelled, "the call was ended before it changed the file");
    }
    co_return co_await change(Mode::apply, std::move(path), std::move(input), std::move(context));
  }

  Async<std::string> preview(json::object input, tools::CallContext context) const {
    auto path = locate(input, context);
    if (!path) {
      co_return "";
    }
    co_return (co_await change(Mode::preview, std::move(*path), std::move(input), std::move(context))).diff;
  }

  Async<ToolOutput> change(Mode mode, ToolPath path, json::object input, tools::CallContext context) const {
    tools::SeenFiles* seen_files = context.seen_files;
    const std::string seen = seen_files != nullptr ? seen_files->version_of(path.resolved) : "";
    auto planned = plan(path, input, seen);
    if (!planned) {
      co_return std::move(planned.error());
    }
    const fs::path name_in_diff = fs::path(shown_path(path.resolved, context.workspace)).relative_path();
    std::vector<std::string> arguments{planned->operation,
                                       path.resolved,
                                       seen,
                                       name_in_diff,
                                       is_free_to_read(path, context) ? "quote" : "conceal",
                                       mode == Mode::preview ? "preview" : "apply"};
    arguments.insert(arguments.end(), planned->arguments.begin(), planned->arguments.end());
    // A path in a `.git` is restricted, so the person has agreed to exactly this write.
    const bool is_approved = path.restriction && path.resolved.native().contains("/.git/");
    const auto git =
        is_approved || mode == Mode::preview ? sandbox::GitAccess::mounts_only : sandbox::GitAccess::guarded;
    const auto printed = co_await run_file_operation(sandbox(), path, std::move(arguments),
                                                     std::move(planned->input), git, context);
    if (!printed) {
      const std::optional<ToolError>& error = printed.error().error;
      co_return (planned->looks_for_mask && error && error->reason == Reason::no_match) ? mask_refusal()
                                                                                        : printed.error();
    }
    if (seen_files != nullptr && mode == Mode::apply) {
      seen_files->record(path.resolved, printed->version);
    }
    const std::string_view output = printed->output;
    const std::size_t summary_end = output.find('\0');
    co_return ToolOutput{.text = to_valid_utf8(output.substr(0, summary_end)),
                         .diff = with_key_ends_masked(to_valid_utf8(output.substr(summary_end + 1)))};
  }

  std::shared_ptr<FileLocks> locks_;
};

class WriteFileTool : public WritingTool {
 public:
  using WritingTool::WritingTool;

 private:
  [[nodiscard]] std::expected<Change, ToolOutput> plan(const ToolPath& path, const json::object& input,
                                                       std::string_view seen) const override {
    const std::string_view content = string_at(input, "content");
    if (security::contains_mask(content)) {
      return std::unexpected(mask_refusal());
    }
    if (string_at(input, "path").ends_with('/')) {
      return std::unexpected(
          tool_failure(Reason::not_a_file, "the path ends with a slash, so it names a folder"));
    }
    // The model may have meant to create a file, and does not know of this one.
    if (std::error_code absent;
        path.spelled != path.named && seen.empty() && fs::exists(path.on_host, absent)) {
      return std::unexpected(
          tool_failure(Reason::file_changed,
                       "a file whose path looks the same exists, and was not overwritten. To "
                       "replace it, read it first"));
    }
    return Change{.operation = "write", .input = std::string(content)};
  }
};

class EditFileTool : public WritingTool {
 public:
  using WritingTool::WritingTool;

 private:
  void complete_review(tools::CallReview& review, const json::object& input,
                       const ToolPath& path) const override {
    WritingTool::complete_review(review, input, path);
    const bool is_single = array_at(input, "edits").empty();
    if (input.contains("old_text") != is_single || input.contains("new_text") != is_single) {
      review.refusal = tool_failure(Reason::invalid_input, "give either old_text and new_text, or edits");
    }
  }

  [[nodiscard]] std::expected<Change, ToolOutput> plan(const ToolPath& /*path*/, const json::object& input,
                                                       std::string_view /*seen*/) const override {
    std::vector<const json::object*> edits;
    for (const json::value& edit : array_at(input, "edits")) {
      edits.push_back(&edit.as_object());
    }
    if (edits.empty()) {
      edits.push_back(&input);
    }
    Change change{.operation = "edit"};
    for (const json::object* edit : edits) {
      const std::string_view old_text = string_at(*edit, "old_text");
      const std::string_view new_text = string_at(*edit, "new_text");
      if (security::contains_mask(old_text)) {
        change.looks_for_mask = true;
      } else if (security::contains_mask(new_text)) {
        return std::unexpected(mask_refusal());
      }
      const bool replaces_all = flag_at(edit->contains("replace_all") ? *edit : input, "replace_all");
      change.arguments.insert(
          change.arguments.end(),
          {std::to_string(old_text.size()), std::to_string(new_text.size()), replaces_all ? "all" : "one"});
      change.input.append(old_text).append(new_text);
    }
    return change;
  }
};

}  // namespace

tools::ToolList make_file_tools(sandbox::Sandbox& sandbox) {
  const auto locks = std::make_shared<FileLocks>();
  return {std::make_shared<WriteFileTool>(sandbox, write_file, locks),
          std::make_shared<EditFileTool>(sandbox, edit_file, locks)};
}

}  // namespace engine::builtins

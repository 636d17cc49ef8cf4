#include <fmt/format.h>

#include "base/text.hpp"
#include "builtins/builtin_tools.hpp"
#include "builtins/path_tool.hpp"
#include "sandbox/command_report.hpp"
#include "sandbox/environment.hpp"

namespace engine::builtins {
namespace {

constexpr PathTool::Kind grep{
    .name = "grep",
    .description =
        "Search the contents of files in the workspace with ripgrep. Each hit is path:line:text. A search of "
        "a folder skips binary files, what .gitignore names, and restricted files such as .env and private "
        "keys.",
    .schema = R"({
      "type": "object",
      "properties": {
        "pattern": {"type": "string", "minLength": 1,
                    "description": "A regular expression in ripgrep's syntax, matched within one line."},
        "path": {"type": "string", "description": "The file or folder to search. The default is the workspace."},
        "glob": {"type": "string", "description": "Only files that match, such as *.py or src/**/*.{ts,tsx}."},
        "ignore_case": {"type": "boolean"},
        "literal": {"type": "boolean", "description": "The pattern is plain text."},
        "context": {"type": "integer", "minimum": 0, "maximum": 20, "description": "Lines to show around each hit."},
        "include_ignored": {"type": "boolean", "description": "Also search what .gitignore names."},
        "limit": {"type": "integer", "minimum": 1, "maximum": 1000, "description": "The most hits. The default is 100."}
      },
      "required": ["pattern"]
    })",
    .access = permissions::PathAccess::read,
    .verb = "Search"};

constexpr PathTool::Kind find{
    .name = "find",
    .description =
        "List the files in the workspace whose names match a glob, one path a line, in order. It skips .git "
        "and the folders that .gitignore names.",
    .schema = R"({
      "type": "object",
      "properties": {
        "pattern": {"type": "string", "minLength": 1,
                    "description": "A glob. *.py matches at any depth, src/**/*.ts starts at path, and * lists all."},
        "path": {"type": "string", "description": "The folder to search. The default is the workspace."},
        "ignore_case": {"type": "boolean"},
        "include_ignored": {"type": "boolean", "description": "Also list what .gitignore names."},
        "limit": {"type": "integer", "minimum": 1, "maximum": 1000, "description": "The most paths. The default is 100."}
      },
      "required": ["pattern"]
    })",
    .access = permissions::PathAccess::read,
    .verb = "List"};

/// The lines of a search's answer, up to a number of hits and a size.
class Listing {
 public:
  Listing(fs::path workspace, std::uint64_t limit, permissions::ReadFilter filter)
      : workspace_(std::move(workspace)), hits_left_(limit), filter_(std::move(filter)) {}

  /// False once it is full.
  bool add(const fs::path& file, std::string_view rest, bool is_hit) {
    if (filter_.leaves_out(file)) {
      return true;
    }
    is_cut_ = (is_hit && hits_left_ == 0) || text_.size() > max_bytes;
    if (!is_cut_) {
      hits_left_ -= is_hit ? 1 : 0;
      const fs::path shown = is_within(file, workspace_) ? file.lexically_relative(workspace_) : file;
      text_ += fmt::format("{}{}\n", shown.native(), rest);
    }
    return !is_cut_;
  }
  void add_note(std::string_view note) { text_ += fmt::format("[{}]\n", note); }

  [[nodiscard]] ToolOutput finish(const sandbox::CommandResult& result) const {
    std::string text = text_.empty() ? "No matches.\n" : text_;
    if (is_cut_ || result.ending == sandbox::Ending::output_full) {
      text += "[Truncated: there is more. Narrow the search, or raise limit.]\n";
    } else if (result.ending == sandbox::Ending::timed_out) {
      text += "[The search timed out before it was complete. Narrow it.]\n";
    } else if (result.exit_code > 1) {
      text += "[Some files could not be read.]\n";
    }
    return {.text = to_valid_utf8(text)};
  }

 private:
  static constexpr std::size_t max_bytes = 50'000;

  fs::path workspace_;
  std::uint64_t hits_left_;
  permissions::ReadFilter filter_;
  std::string text_;
  bool is_cut_ = false;
};

void add_glob(std::vector<std::string>& arguments, std::string_view glob, const fs::path& folder) {
  for (const std::string& start : {folder.native() + "/", std::string("./")}) {
    if (glob.starts_with(start)) {
      glob.remove_prefix(start.size() - 1);
    }
  }
  // A glob that matches everything would also match the ignored folders, and so bring them back.
  if (!glob.empty() && glob != "*" && glob != "**" && glob != "**/*") {
    arguments.push_back(fmt::format("--glob={}", glob));
  }
}

class SearchTool : public PathTool {
 public:
  using PathTool::PathTool;

 private:
  virtual void add_arguments(std::vector<std::string>& arguments, const json::object& input,
                             const fs::path& folder) const = 0;
  virtual void list(std::string_view printed, const ToolPath& path, Listing& listing) const = 0;

  [[nodiscard]] sandbox::Command command_for(const fs::path& target, const fs::path& folder,
                                             const json::object& input) const {
    std::vector<std::string> arguments{"rg",          "--no-config", "--no-messages",   "--null",
                                       "--sort=path", "--hidden",    "--no-require-git"};
    if (flag_at(input, "include_ignored")) {
      arguments.emplace_back("--no-ignore");
    }
    add_arguments(arguments, input, folder);
    arguments.insert(arguments.end(), {"--glob=!.git", "--", target});
    // Globs start at the working folder.
    return {.launch = {.arguments = std::move(arguments),
                       .working_folder = folder,
                       .environment = {{"PATH", std::string(sandbox::system_path)}}},
            .timeout = std::chrono::minutes(1),
            .limit = {.head = 512U << 10U, .tail = 0},
            .end_when_full = true};
  }

  Async<ToolOutput> run_on(ToolPath path, json::object input, tools::CallContext context) override {
    std::error_code problem;
    const fs::file_status status = fs::status(path.resolved, problem);
    if (!fs::is_directory(status) && !fs::is_regular_file(status)) {
      const std::string cause = problem ? problem.message() : "it is a pipe, socket or device";
      co_return tool_failure(problem ? Reason::not_found : Reason::not_a_file,
                             to_valid_utf8(path.resolved.native() + ": " + cause));
    }
    const fs::path folder = fs::is_directory(status) ? path.resolved : path.resolved.parent_path();
    sandbox::Command command = command_for(path.resolved, folder, input);
    command.launch.limits = context.limits;
    const auto result = co_await sandbox().run(std::move(command), context.stop);
    if (!result || result->ending == sandbox::Ending::cancelled) {
      co_return ToolOutput{.error = sandbox::to_tool_output(result).error};
    }
    // With --no-messages, ripgrep complains only of the pattern or the glob.
    if (result->exit_code > 1 && result->output.head.empty() && !result->errors.head.empty()) {
      co_return tool_failure(result->exit_code == 2 ? Reason::invalid_input : Reason::command_failed,
                             head_of(trim(result->errors.text()), 2000));
    }
    Listing listing(context.workspace.cwd, count_at(input, "limit", 100),
                    context.authoriser != nullptr ? context.authoriser->filter_below(path.resolved)
                                                  : permissions::ReadFilter());
    list(result->output.head, path, listing);
    co_return listing.finish(*result);
  }
};

class GrepTool : public SearchTool {
 public:
  explicit GrepTool(sandbox::Sandbox& sandbox) : SearchTool(sandbox, grep) {}

 private:
  void add_arguments(std::vector<std::string>& arguments, const json::object& input,
                     const fs::path& folder) const override {
    arguments.insert(arguments.end(),
                     {"--line-number", "--with-filename", "--no-heading", "--no-context-separator", "--crlf",
                      "--max-columns=500", "--max-columns-preview",
                      fmt::format("--context={}", count_at(input, "context", 0)),
                      flag_at(input, "ignore_case") ? "--ignore-case" : "--case-sensitive",
                      flag_at(input, "literal") ? "--fixed-strings" : "--no-fixed-strings", "--regexp",
                      std::string(string_at(input, "pattern"))});
    add_glob(arguments, string_at(input, "glob"), folder);
  }

  /// Each record is PATH, NUL, "LINE:text" for a hit or "LINE-text" for context, and a line break. A remark
  /// about a binary file is a line without NUL.
  void list(std::string_view printed, const ToolPath& path, Listing& listing) const override {
    std::size_t start = 0;
    for (std::size_t from = 0, end = 0; (end = printed.find('\n', from)) != std::string_view::npos;
         from = end + 1) {
      const std::string_view line = printed.substr(from, end - from);
      const std::size_t nul = line.find('\0');
      if (nul == std::string_view::npos) {
        if (line.contains(": binary file matches")) {
          listing.add_note("The file is binary, and matches.");
        }
        // Anything else is the start of a path with a line break in it.
        start = line.contains(R"("\0" byte around offset)") ? end + 1 : start;
        continue;
      }
      const fs::path file = printed.substr(start, from + nul - start);
      start = end + 1;
      if (!path.restriction && permissions::why_restricted(file, permissions::PathAccess::read)) {
        continue;
      }
      const std::string_view rest = line.substr(nul + 1, line.size() - nul - (line.ends_with('\r') ? 2 : 1));
      const bool is_hit = rest.find(':') < rest.find('-');
      if (!listing.add(file, fmt::format("{}{}", is_hit ? ':' : '-', rest), is_hit)) {
        return;
      }
    }
  }
};

class FindTool : public SearchTool {
 public:
  explicit FindTool(sandbox::Sandbox& sandbox) : SearchTool(sandbox, find) {}

 private:
  void add_arguments(std::vector<std::string>& arguments, const json::object& input,
                     const fs::path& folder) const override {
    arguments.emplace_back("--files");
    if (flag_at(input, "ignore_case")) {
      arguments.emplace_back("--glob-case-insensitive");
    }
    add_glob(arguments, string_at(input, "pattern"), folder);
  }

  void list(std::string_view printed, const ToolPath& /*path*/, Listing& listing) const override {
    auto files = split(printed, '\0');
    // What follows the last NUL is nothing, or was cut short.
    files.pop_back();
    for (const std::string_view file : files) {
      if (!listing.add(file, "", true)) {
        return;
      }
    }
  }
};

}  // namespace

tools::ToolList make_search_tools(sandbox::Sandbox& sandbox) {
  return {std::make_shared<GrepTool>(sandbox), std::make_shared<FindTool>(sandbox)};
}

}  // namespace engine::builtins

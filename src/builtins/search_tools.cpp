#include <fmt/format.h>

#include "base/text.hpp"
#include "builtins/builtin_tools.hpp"
#include "builtins/path_tool.hpp"
#include "builtins/ripgrep.hpp"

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
    .verb = "Search",
    .summary = "grep(pattern, path?, glob?): search files with a regular expression"};

constexpr PathTool::Kind find{.name = "find",
                              .description =
                                  "List the files in the workspace that match a glob and any filters, one "
                                  "path a line, in order. It skips "
                                  ".git and the folders that .gitignore names.",
                              .schema = R"({
      "type": "object",
      "properties": {
        "pattern": {"type": "string", "minLength": 1,
                    "description": "A glob. *.py matches at any depth, and src/**/*.ts starts at path. The default is *."},
        "path": {"type": "string", "description": "The folder to search. The default is the workspace."},
        "type": {"type": "string", "enum": ["file", "directory", "symlink"], "description": "The default is file."},
        "newer_than": {"type": "string", "pattern": "^[0-9]{1,9}[smhdw]$",
                       "description": "Changed within this time, such as 30m, 12h or 7d."},
        "older_than": {"type": "string", "pattern": "^[0-9]{1,9}[smhdw]$"},
        "min_size": {"type": "integer", "minimum": 0, "description": "In bytes."},
        "max_size": {"type": "integer", "minimum": 0},
        "ignore_case": {"type": "boolean"},
        "include_ignored": {"type": "boolean", "description": "Also list what .gitignore names."},
        "limit": {"type": "integer", "minimum": 1, "maximum": 1000, "description": "The most paths. The default is 100."}
      }
    })",
                              .access = permissions::PathAccess::read,
                              .verb = "List",
                              .summary = "find(pattern?, path?): list the files that match a glob"};

/// The lines of a search's answer, up to a number of hits and a size.
class Listing {
 public:
  Listing(Workspace workspace, std::uint64_t limit, permissions::ReadFilter filter)
      : workspace_(std::move(workspace)), hits_left_(limit), filter_(std::move(filter)) {}

  /// False once it is full.
  bool add(const fs::path& file, std::string_view rest, bool is_hit) {
    if (filter_.leaves_out(file)) {
      return true;
    }
    is_cut_ = (is_hit && hits_left_ == 0) || text_.size() > max_bytes;
    if (!is_cut_) {
      hits_left_ -= is_hit ? 1 : 0;
      text_ += fmt::format("{}{}\n", shown_path(file, workspace_), rest);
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

  Workspace workspace_;
  std::uint64_t hits_left_;
  permissions::ReadFilter filter_;
  std::string text_;
  bool is_cut_ = false;
};

/// Globs start at the folder that is searched. The result is empty if everything matches.
std::string_view glob_within(const fs::path& folder, std::string_view glob) {
  for (const std::string& start : {folder.native() + "/", std::string("./")}) {
    if (glob.starts_with(start)) {
      glob.remove_prefix(start.size() - 1);
    }
  }
  // A glob that matches everything would also match the ignored folders, and so bring them back.
  return glob == "*" || glob == "**" || glob == "**/*" ? "" : glob;
}

void add_glob(std::vector<std::string>& arguments, std::string_view given, const fs::path& folder) {
  if (const std::string_view glob = glob_within(folder, given); !glob.empty()) {
    arguments.push_back(fmt::format("--glob={}", glob));
  }
}

class SearchTool : public PathTool {
 public:
  using PathTool::PathTool;

 protected:
  /// Gives the command whose output is listed, from the ripgrep that `add_arguments` has shaped.
  virtual Async<std::expected<sandbox::Command, ToolOutput>> last_step(sandbox::Command search,
                                                                       const json::object& /*input*/,
                                                                       std::stop_token /*stop*/) const {
    co_return search;
  }

 private:
  virtual void add_arguments(std::vector<std::string>& arguments, const json::object& input,
                             const fs::path& folder) const = 0;
  virtual void list(std::string_view printed, const ToolPath& path, Listing& listing) const = 0;

  [[nodiscard]] sandbox::Command command_for(const ToolPath& path, const json::object& input,
                                             const tools::CallContext& context) const {
    std::error_code absent;
    const fs::path folder =
        fs::is_regular_file(path.on_host, absent) ? path.resolved.parent_path() : path.resolved;
    std::vector<std::string> options{"--sort=path"};
    if (flag_at(input, "include_ignored")) {
      options.emplace_back("--no-ignore");
    }
    add_arguments(options, input, folder);
    return ripgrep({.task_id = path.task_id,
                    .turn_id = context.turn_id,
                    .working_folder = folder,
                    .limits = context.limits},
                   options, {path.resolved});
  }

  Async<ToolOutput> run_on(ToolPath path, json::object input, tools::CallContext context) override {
    if (auto refusal = refusal_to_search(path)) {
      co_return std::move(*refusal);
    }
    auto command = co_await last_step(command_for(path, input, context), input, context.stop);
    if (!command) {
      co_return std::move(command.error());
    }
    auto result = co_await sandbox().run(std::move(*command), context.stop);
    if (has_failed(result)) {
      co_return failure_of(std::move(result));
    }
    Listing listing(context.workspace, count_at(input, "limit", 100),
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

/// `age` is a number and a unit, as the schema has checked.
std::int64_t seconds_in(std::string_view age, std::int64_t otherwise) {
  constexpr std::string_view units = "smhdw";
  constexpr std::array<std::int64_t, 5> seconds{1, 60, 3600, 86'400, 604'800};
  if (age.empty()) {
    return otherwise;
  }
  return parse_integer(age.substr(0, age.size() - 1)).value() * seconds.at(units.find(age.back()));
}

std::string_view type_in(const json::object& input) {
  return input.contains("type") ? string_at(input, "type") : "file";
}

bool has_filters(const json::object& input) {
  return type_in(input) != "file" ||
         std::ranges::any_of(std::array{"newer_than", "older_than", "min_size", "max_size"},
                             [&](const char* name) { return input.contains(name); });
}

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
    if (type_in(input) == "file") {
      add_glob(arguments, string_at(input, "pattern"), folder);
    }
  }

  /// ripgrep knows what is ignored, but lists only files and only by name. The helper does the rest.
  Async<std::expected<sandbox::Command, ToolOutput>> last_step(sandbox::Command search,
                                                               const json::object& input,
                                                               std::stop_token stop) const override {
    if (!has_filters(input)) {
      co_return search;
    }
    sandbox::Command select = search;
    select.input = CO_TRY(co_await list_files(sandbox(), std::move(search), stop));
    const fs::path& folder = select.launch.working_folder;
    const std::string_view type = type_in(input);
    select.launch.file_operation = true;
    select.launch.arguments = {
        "select",
        folder,
        std::string(type),
        std::string(type == "file" ? "" : glob_within(folder, string_at(input, "pattern"))),
        flag_at(input, "ignore_case") ? "any-case" : "exact-case",
        std::to_string(count_at(input, "min_size", 0)),
        std::to_string(count_at(input, "max_size", INT64_MAX)),
        std::to_string(seconds_in(string_at(input, "older_than"), 0)),
        std::to_string(seconds_in(string_at(input, "newer_than"), INT64_MAX))};
    co_return select;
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

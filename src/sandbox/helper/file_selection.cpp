#include "sandbox/helper/file_selection.hpp"

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <ranges>
#include <set>

#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sandbox/helper/system.hpp"

namespace engine::sandbox::helper {
namespace {

namespace fs = std::filesystem;

/// Spells a glob for fnmatch(3) with FNM_EXTMATCH, where a plain `*` matches slashes too.
std::string extended_pattern(std::string_view glob) {
  using Rewrite = std::pair<std::string_view, std::string_view>;
  constexpr Rewrite rewrites[] = {{"**/", "?(*/)"}, {"**", "*"}, {"*", "*([!/])"}, {"?", "[!/]"},
                                  {"{", "@("},      {"}", ")"},  {"(", "\\("},     {")", "\\)"}};
  std::string pattern;
  bool is_in_braces = false;
  while (!glob.empty()) {
    const auto* rewrite =
        std::ranges::find_if(rewrites, [&](const Rewrite& each) { return glob.starts_with(each.first); });
    const bool is_rewritten = rewrite != std::end(rewrites);
    const std::string_view taken =
        is_rewritten ? rewrite->first : glob.substr(0, glob.front() == '\\' ? 2 : 1);
    is_in_braces = taken == "{" || (is_in_braces && taken != "}");
    if (is_in_braces && taken == ",") {
      pattern += '|';
    } else {
      pattern += is_rewritten ? rewrite->second : taken;
    }
    glob.remove_prefix(taken.size());
  }
  return pattern;
}

/// One with no slash in it matches a name at any depth.
bool matches_glob(const Selection& selection, const fs::path& path) {
  std::string_view glob = selection.glob;
  glob.remove_suffix(glob.ends_with('/') ? 1 : 0);
  const fs::path name = glob.contains('/') ? path.lexically_relative(selection.folder) : path.filename();
  glob.remove_prefix(glob.starts_with('/') ? 1 : 0);
  return glob.empty() || fnmatch(extended_pattern(glob).c_str(), name.c_str(),
                                 FNM_EXTMATCH | (selection.ignores_case ? FNM_CASEFOLD : 0)) == 0;
}

bool fits(const Selection& selection, const fs::path& path) {
  struct stat facts{};
  if (lstat(path.c_str(), &facts) != 0) {
    return false;
  }
  const bool is_of_type = (selection.type == "file" && S_ISREG(facts.st_mode)) ||
                          (selection.type == "directory" && S_ISDIR(facts.st_mode)) ||
                          (selection.type == "symlink" && S_ISLNK(facts.st_mode));
  const std::int64_t age = std::max<std::int64_t>(std::time(nullptr) - facts.st_mtime, 0);
  return is_of_type && facts.st_size >= selection.min_bytes && facts.st_size <= selection.max_bytes &&
         age >= selection.min_age && age <= selection.max_age && matches_glob(selection, path);
}

/// Adds a link, or a folder with all that is in it. A folder that has a file is left out, because that file
/// would have been listed if it were not ignored.
void add_unlisted(std::set<fs::path>& found, const fs::directory_entry& start) {
  std::error_code problem;
  std::vector<fs::path> inside;
  if (!start.is_symlink(problem)) {
    for (fs::recursive_directory_iterator entry(start, problem); entry != fs::end(entry);
         entry.increment(problem)) {
      if (fs::is_regular_file(entry->symlink_status(problem))) {
        return;
      }
      inside.push_back(*entry);
    }
  }
  if (!problem) {
    found.insert(start);
    found.insert(inside.begin(), inside.end());
  }
}

std::set<fs::path> folders_and_links(const fs::path& top, const std::set<fs::path>& files) {
  std::set<fs::path> folders{top};
  for (const fs::path& file : files) {
    for (fs::path folder = file.parent_path(); file != top && folders.insert(folder).second;) {
      folder = folder.parent_path();
    }
  }
  std::set<fs::path> found = folders;
  found.erase(top);
  for (const fs::path& folder : folders) {
    std::error_code problem;
    for (fs::directory_iterator entry(folder, problem); entry != fs::end(entry); entry.increment(problem)) {
      const bool is_wanted = entry->is_symlink(problem) || entry->is_directory(problem);
      if (is_wanted && !folders.contains(*entry) && entry->path().filename() != ".git") {
        add_unlisted(found, *entry);
      }
    }
  }
  return found;
}

}  // namespace

Selection selection_from(const std::vector<std::string>& arguments) {
  return {.folder = arguments.at(1),
          .type = arguments.at(2),
          .glob = arguments.at(3),
          .ignores_case = arguments.at(4) == "any-case",
          .min_bytes = std::stoll(arguments.at(5)),
          .max_bytes = std::stoll(arguments.at(6)),
          .min_age = std::stoll(arguments.at(7)),
          .max_age = std::stoll(arguments.at(8))};
}

void print_selected(const Selection& selection, std::string_view files) {
  std::set<fs::path> paths;
  for (const auto name : std::views::split(files, '\0')) {
    if (!name.empty()) {
      paths.emplace(std::string_view(name));
    }
  }
  if (selection.type != "file") {
    paths = folders_and_links(selection.folder, paths);
  }
  std::string printed;
  for (const fs::path& path : paths) {
    if (fits(selection, path)) {
      printed += path.native() + '\0';
    }
  }
  write_to(STDOUT_FILENO, printed);
}

}  // namespace engine::sandbox::helper

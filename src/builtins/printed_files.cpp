#include "builtins/printed_files.hpp"

#include <ranges>
#include <utility>

#include <boost/algorithm/string/replace.hpp>
#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include "builtins/tool_path.hpp"
#include "sandbox/helper/file_version.hpp"

namespace engine::builtins {
namespace {

// These bound the work on the event loop.
constexpr std::size_t max_files = 16;
constexpr int max_folder_entries = 1000;

std::vector<fs::path> matches_of(const fs::path& named) {
  const fs::path pattern = named.filename();
  std::error_code error;
  if (pattern.native().find_first_of("*?[") == std::string::npos || fs::exists(named, error)) {
    return {named};
  }
  std::vector<fs::path> matches;
  fs::directory_iterator entry(named.parent_path(), error);
  for (int count = 0; count < max_folder_entries && entry != fs::end(entry);
       ++count, entry.increment(error)) {
    if (fnmatch(pattern.c_str(), entry->path().filename().c_str(), FNM_PERIOD) == 0) {
      matches.push_back(entry->path());
    }
  }
  return matches;
}

/// The size of a regular file, and 0 for anything else.
std::uintmax_t size_of(const fs::path& path) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  return error ? 0 : size;
}

FileDescriptor open_regular(const fs::path& path) {
  // Opening a pipe would wake its writer.
  std::error_code absent;
  return FileDescriptor(fs::is_regular_file(path, absent)
                            ? open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC)
                            : -1);
}

}  // namespace

PrintedFiles::PrintedFiles(const std::vector<fs::path>& named, const Workspace& workspace,
                           tools::SeenFiles* seen)
    : seen_(seen) {
  for (const fs::path& each : named | std::views::take(seen == nullptr ? 0 : max_files)) {
    for (const fs::path& match : matches_of(each) | std::views::take(max_files - files_.size())) {
      if (const auto path = check_path(match.native(), permissions::PathAccess::read, workspace)) {
        files_.push_back(path->resolved);
      }
    }
  }
}

void PrintedFiles::record_first_versions() const {
  for (const fs::path& path : files_) {
    if (!seen_->version_of(path).empty()) {
      continue;
    }
    if (const std::string version = sandbox::helper::file_version(open_regular(path).get());
        !version.empty()) {
      seen_->record(path, version);
    }
  }
}

void PrintedFiles::record_shown_in(std::string_view output) const {
  for (const fs::path& path : files_) {
    // An empty file is skipped, because every output would seem to contain it.
    const std::uintmax_t size = size_of(path);
    if (size == 0 || size > 2 * output.size()) {
      continue;
    }
    // The version is taken first, so that a save in between leaves an old one, which write_file refuses.
    const FileDescriptor file = open_regular(path);
    const std::string version = sandbox::helper::file_version(file.get());
    std::string content(size + 1, '\0');
    const bool is_whole = std::cmp_equal(pread(file.get(), content.data(), content.size(), 0), size);
    content.pop_back();
    // A screen does not show the carriage return of a Windows line end.
    boost::replace_all(content, "\r\n", "\n");
    if (is_whole && output.contains(content) && version != seen_->version_of(path)) {
      seen_->record_read(path, version);
    }
  }
}

}  // namespace engine::builtins

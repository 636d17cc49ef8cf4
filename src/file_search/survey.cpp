#include "file_search/survey.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "permissions/shell/restricted_paths.hpp"

namespace engine::file_search {
namespace {

/// In the order of their bytes.
std::vector<std::string_view> allowed_paths(const Scope& scope, std::string_view listing) {
  std::vector<std::string_view> paths = split(listing, '\0');
  std::ranges::sort(paths);
  paths.erase(std::ranges::unique(paths).begin(), paths.end());
  const std::set<std::string, std::less<>> closed(scope.closed.begin(), scope.closed.end());
  std::erase_if(paths, [&](std::string_view path) {
    return path.empty() || closed.contains(path) || scope.filter.leaves_out(path);
  });
  return paths;
}

}  // namespace

std::vector<KnownFile> known_files(Index& index, const std::vector<fs::path>& tops) {
  std::vector<KnownFile> files;
  for (const fs::path& top : tops) {
    index.for_each_file(top.native(), [&](std::string_view path, IndexEntry entry) {
      KnownFile& file = files.emplace_back(std::string(path), std::move(entry));
      file.stamp = stamp_of(file.path);
    });
  }
  if (tops.size() > 1) {
    std::ranges::sort(files, {}, &KnownFile::path);
    files.erase(std::ranges::unique(files, {}, &KnownFile::path).begin(), files.end());
  }
  return files;
}

std::vector<SurveyedFile> survey(Index& index, const Scope& scope, std::string_view listing,
                                 std::vector<KnownFile> known) {
  std::vector<std::string> unwanted;
  auto next = known.begin();
  // A file that is neither changed nor forbidden is merely ignored here, and may be in another task's root.
  const auto pass_unlisted = [&] {
    if (!next->is_current() || scope.filter.leaves_out(next->path)) {
      unwanted.push_back(next->path);
    }
    ++next;
  };
  std::vector<SurveyedFile> files;
  files.reserve(known.size() + 1);
  for (const std::string_view path : allowed_paths(scope, listing)) {
    while (next != known.end() && next->path < path) {
      pass_unlisted();
    }
    KnownFile* file = next != known.end() && next->path == path ? &*next++ : nullptr;
    if (file != nullptr && file->is_current()) {
      files.push_back({.path = path, .entry = std::move(file->entry)});
    } else if (const auto stamp = stamp_of(std::string(path));
               stamp && !permissions::why_restricted(path, permissions::PathAccess::read)) {
      files.push_back({.path = path, .stamp = *stamp});
    }
  }
  while (next != known.end()) {
    pass_unlisted();
  }
  index.remove(unwanted);
  return files;
}

void remove_outdated(Index& index) {
  if (!index.exists()) {
    return;
  }
  std::vector<std::string> outdated;
  for (KnownFile& file : known_files(index, {"/"})) {
    if (!file.is_current()) {
      outdated.push_back(std::move(file.path));
    }
  }
  index.remove(outdated);
}

}  // namespace engine::file_search

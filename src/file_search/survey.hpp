#pragma once

#include <string_view>
#include <vector>

#include "file_search/file_stamp.hpp"
#include "file_search/index.hpp"
#include "permissions/read_filter.hpp"

namespace engine::file_search {

/// Where one search looks.
struct Scope {
  /// Files or folders, with no links in them.
  std::vector<fs::path> tops;
  permissions::ReadFilter filter;
  /// What the sandbox has closed to the task.
  std::vector<fs::path> closed;
};

/// A file that the search may read. Nothing else is ranked, whatever else the index holds.
struct SurveyedFile {
  std::string_view path;
  /// Set if it has to be read.
  FileStamp stamp;
  /// Empty until the index has the file as it is now.
  IndexEntry entry;
};

/// A file that is in the index.
struct KnownFile {
  std::string path;
  IndexEntry entry;
  /// As it is on the disk now. Nothing if it is gone.
  std::optional<FileStamp> stamp;

  [[nodiscard]] bool is_current() const { return stamp && stamp->matches(entry.stamp); }
};

/// Those at or below `tops`, in the order of their paths' bytes.
std::vector<KnownFile> known_files(Index& index, const std::vector<fs::path>& tops);

/// Compares the disk with the index. `listing` has the paths in the scope that are not ignored, each with a
/// NUL after it, and must outlive the result. Files that are gone or forbidden leave the index.
std::vector<SurveyedFile> survey(Index& index, const Scope& scope, std::string_view listing,
                                 std::vector<KnownFile> known);

/// Removes every file that has changed or gone since it was indexed, wherever it is.
void remove_outdated(Index& index);

}  // namespace engine::file_search

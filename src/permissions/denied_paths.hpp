#pragma once

#include <map>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/folder_walk.hpp"
#include "permissions/shell/restricted_paths.hpp"
#include "sandbox/launch.hpp"

namespace engine::permissions {

/// What one deny rule names.
struct DeniedPattern {
  PathAccess access = PathAccess::read;
  /// For a PathSet.
  std::vector<std::string> patterns;

  auto operator<=>(const DeniedPattern&) const = default;
};

/// Finds the files and folders that deny rules name, so that the sandbox can close them. It reads the disk,
/// so call it on a worker. A folder that has not changed since the last search is not listed again.
class DeniedPaths {
 public:
  /// Wildcards are matched only within `searched`. It fails if there are too many paths to close.
  Result<sandbox::PathLimits> find(const std::vector<DeniedPattern>& denied,
                                   const std::vector<fs::path>& searched);

 private:
  class Search;

  struct Listing {
    DiskVersion version;
    std::vector<std::string> subfolders;
    /// The other entries whose names a pattern may end with.
    std::vector<std::string> candidates;
  };
  using Listings = std::unordered_map<std::string, Listing>;

  std::mutex mutex_;
  std::map<std::vector<DeniedPattern>, Listings> listings_by_rules_;
};

}  // namespace engine::permissions

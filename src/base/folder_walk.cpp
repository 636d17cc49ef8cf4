#include "base/folder_walk.hpp"

#include <cerrno>
#include <ctime>
#include <memory>
#include <string_view>

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

namespace engine {

DiskVersion disk_version_of(const std::string& path) {
  // File systems round their clocks, so a change this soon after another may leave the same times.
  constexpr std::time_t clock_resolution_seconds = 2;
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 ||
      std::time(nullptr) - status.st_ctim.tv_sec <= clock_resolution_seconds) {
    return std::nullopt;
  }
  return std::tuple(status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

std::error_code for_each_entry(const std::string& folder,
                               const std::function<void(const char* name, bool is_folder)>& visit) {
  const std::unique_ptr<DIR, int (*)(DIR*)> entries(opendir(folder.c_str()), closedir);
  if (!entries) {
    return {errno, std::generic_category()};
  }
  while (const dirent* entry = readdir(entries.get())) {
    const char* name = &entry->d_name[0];
    if (std::string_view(name) == "." || std::string_view(name) == "..") {
      continue;
    }
    // Some file systems do not list the types.
    struct stat status{};
    const bool is_folder = entry->d_type == DT_UNKNOWN
                               ? fstatat(dirfd(entries.get()), name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                                     S_ISDIR(status.st_mode)
                               : entry->d_type == DT_DIR;
    visit(name, is_folder);
  }
  return {};
}

}  // namespace engine

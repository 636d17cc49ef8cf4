#include "sandbox/helper/folder_growth.hpp"

#include <algorithm>
#include <cstdlib>

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

namespace engine::sandbox::helper {
namespace {

constexpr std::size_t max_named_files = 5;
constexpr std::uint64_t block_bytes = 512;

std::int64_t nanoseconds_of(const statx_timestamp& time) {
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  if (DIR* entries = opendir(folder.c_str())) {
    while (const dirent* entry = readdir(entries)) {
      if (const std::string_view name = entry->d_name; name != "." && name != "..") {
        names.emplace_back(name);
      }
    }
    closedir(entries);
  }
  return names;
}

bool remove_file(const std::string& path) {
  // Some tools, such as Go, leave read-only folders.
  return unlink(path.c_str()) == 0 ||
         (chmod(path.substr(0, path.rfind('/')).c_str(), 0700) == 0 && unlink(path.c_str()) == 0);
}

}  // namespace

FolderGrowth::FolderGrowth(const std::string& folder, const std::string& baseline) : folder_(folder) {
  char* rest = nullptr;
  since_ = std::strtoll(baseline.c_str(), &rest, 10);
  while (const std::uint64_t inode = std::strtoull(rest, &rest, 10)) {
    earlier_sizes_[inode] = std::strtoull(rest, &rest, 10);
  }
  visit(folder + "/tmp");
  visit(folder + "/home");
}

void FolderGrowth::visit(const std::string& folder) {
  for (const std::string& name : names_in(folder)) {
    std::string path = folder;
    path.append("/").append(name);
    struct statx facts{};
    if (statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, &facts) != 0) {
      continue;
    }
    if (S_ISDIR(facts.stx_mode)) {
      total_bytes_ += facts.stx_blocks * block_bytes;
      visit(path);
    } else {
      count(std::move(path), facts);
    }
  }
}

void FolderGrowth::count(std::string path, const struct statx& facts) {
  // A file's size is divided among its hard links.
  const std::uint64_t bytes = facts.stx_blocks * block_bytes / std::max(facts.stx_nlink, 1U);
  total_bytes_ += bytes;
  const auto earlier = earlier_sizes_.find(facts.stx_ino);
  const bool is_listed = earlier != earlier_sizes_.end();
  const bool is_new = (facts.stx_mask & STATX_BTIME) != 0
                          ? nanoseconds_of(facts.stx_btime) > since_
                          : !is_listed && nanoseconds_of(facts.stx_mtime) > since_;
  if (is_new) {
    additions_.push_back({.path = std::move(path), .bytes = bytes, .is_new = true});
  } else if (is_listed && S_ISREG(facts.stx_mode) && facts.stx_size > earlier->second) {
    additions_.push_back({.path = std::move(path),
                          .bytes = std::min<std::uint64_t>(bytes, facts.stx_size - earlier->second),
                          .earlier_size = earlier->second});
  } else {
    return;
  }
  added_bytes_ += additions_.back().bytes;
}

std::string FolderGrowth::trim(std::uint64_t min_bytes) {
  std::ranges::sort(additions_, std::greater(), &Addition::bytes);
  const std::uint64_t wanted = std::max(min_bytes, added_bytes_ / 10 * 9);
  std::uint64_t freed = 0;
  std::size_t files = 0;
  std::string names;
  for (const Addition& addition : additions_) {
    if (freed >= wanted) {
      break;
    }
    if (addition.is_new ? !remove_file(addition.path)
                        : truncate(addition.path.c_str(), static_cast<off_t>(addition.earlier_size)) != 0) {
      continue;
    }
    freed += addition.bytes;
    if (++files <= max_named_files) {
      const std::string name = addition.path.substr(folder_.size());
      names += (files > 1 ? ", " : "") + std::string(addition.is_new ? "" : "the end of ") +
               (name.starts_with("/home/") ? "~" + name.substr(name.find('/', 1)) : name);
    }
  }
  if (files > max_named_files) {
    names += " and " + std::to_string(files - max_named_files) + " more";
  }
  return files == 0 ? "Nothing could be removed." : "Removed: " + names + ".";
}

}  // namespace engine::sandbox::helper

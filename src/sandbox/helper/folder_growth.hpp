#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <sys/stat.h>

namespace engine::sandbox::helper {

/// What has been added to a task's /tmp and home since a baseline: new files, and the ends of longer ones.
class FolderGrowth {
 public:
  /// `baseline` holds numbers: a time in nanoseconds since 1970, and then the inode and the size of files
  /// that existed at that time. An earlier file that it does not list counts as unchanged.
  FolderGrowth(const std::string& folder, const std::string& baseline);

  [[nodiscard]] std::uint64_t total_bytes() const { return total_bytes_; }
  [[nodiscard]] std::uint64_t added_bytes() const { return added_bytes_; }

  /// Takes back nine tenths of what was added, or `min_bytes` if that is more, the largest additions first.
  /// Returns a sentence that says what went.
  std::string trim(std::uint64_t min_bytes);

 private:
  struct Addition {
    std::string path;
    std::uint64_t bytes = 0;
    bool is_new = false;
    std::uint64_t earlier_size = 0;
  };

  void visit(const std::string& folder);
  void count(std::string path, const struct statx& facts);

  std::string folder_;
  std::int64_t since_ = 0;
  std::map<std::uint64_t, std::uint64_t> earlier_sizes_;
  std::uint64_t total_bytes_ = 0;
  std::uint64_t added_bytes_ = 0;
  std::vector<Addition> additions_;
};

}  // namespace engine::sandbox::helper

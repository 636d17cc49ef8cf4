#pragma once

#include <cerrno>
#include <map>

#include <sys/stat.h>

#include "sandbox/helper/copies/descriptor.hpp"

namespace engine::sandbox::helper {

/// Syncs a few files one by one, and many by syncing their whole file systems, which is then far quicker.
class Syncer {
 public:
  /// `count` is how many files there will be.
  explicit Syncer(std::size_t count) : are_many_(count > 32) {}

  /// A file that could not be opened is passed over.
  void add(int file) {
    struct stat facts{};
    if (fstat(file, &facts) != 0) {
      return;
    }
    if (!are_many_) {
      // Some file systems cannot sync a folder.
      is_ok_ = (fsync(file) == 0 || errno == EINVAL) && is_ok_;
    } else if (!file_systems_.contains(facts.st_dev)) {
      file_systems_.try_emplace(facts.st_dev, fcntl(file, F_DUPFD_CLOEXEC, 0));
    }
  }

  /// False if anything failed.
  bool finish() {
    for (const auto& [device, file] : file_systems_) {
      is_ok_ = syncfs(file.get()) == 0 && is_ok_;
    }
    file_systems_.clear();
    return is_ok_;
  }

 private:
  bool are_many_;
  bool is_ok_ = true;
  std::map<dev_t, Descriptor> file_systems_;
};

}  // namespace engine::sandbox::helper

#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/files.hpp"
#include "base/folder_walk.hpp"
#include "security/scan/known_values.hpp"
#include "security/secrets.hpp"

namespace engine::withholding {

struct RestrictedFile {
  /// Where its content is, which differs from its name if that is a link.
  fs::path resolved;
  /// Earlier values stay, since a copy or a diff may still show them.
  std::vector<security::scan::KnownValue> secrets;
};

/// Knows the secrets of the restricted files in the roots, and tells `Secrets` of them. Safe on any thread.
class RestrictedFiles {
 public:
  using ByName = std::map<fs::path, RestrictedFile>;

  RestrictedFiles(std::vector<fs::path> roots, security::Secrets& secrets)
      : roots_(std::move(roots)), secrets_(secrets) {}

  /// Takes in what has changed on disk. It costs one `stat` for each folder, so it belongs on a worker.
  void refresh();
  /// Those that hold a secret, as of the last refresh.
  [[nodiscard]] std::shared_ptr<const ByName> files() const;

 private:
  struct Folder {
    DiskVersion version;
    std::vector<std::string> subfolders;
    std::vector<std::string> restricted;
  };

  static Folder list(const std::string& path, DiskVersion version);
  std::vector<std::string> find_files();
  [[nodiscard]] RestrictedFile read(const fs::path& name) const;
  void publish(ByName files);

  std::vector<fs::path> roots_;
  security::Secrets& secrets_;

  std::mutex refreshing_;
  std::atomic<std::uint64_t> refreshes_begun_ = 0;
  std::unordered_map<std::string, Folder> folders_;
  std::unordered_map<std::string, DiskVersion> file_versions_;
  bool has_warned_ = false;

  mutable std::mutex publishing_;
  std::shared_ptr<const ByName> files_ = std::make_shared<ByName>();
};

}  // namespace engine::withholding

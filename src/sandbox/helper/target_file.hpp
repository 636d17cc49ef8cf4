#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <sys/stat.h>

namespace engine::sandbox::helper {

/// A regular file, or the place for a new one, reached without following any symbolic link. Whatever goes
/// wrong ends the process as file_operations.hpp says.
class TargetFile {
 public:
  /// `create` makes the missing folders too.
  enum class Absent { refuse, create };

  TargetFile(std::string path, Absent absent);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool exists() const { return exists_; }
  [[nodiscard]] std::uint64_t size() const { return static_cast<std::uint64_t>(facts_.st_size); }

  [[nodiscard]] int open_to_read() const;
  /// Atomic and synced. Keeps the mode and the extended attributes, and returns the new version. It refuses
  /// if the file has changed since this object was made.
  [[nodiscard]] std::string replace(std::string_view content) const;

 private:
  void enter(const std::string& folder, Absent absent);
  [[nodiscard]] bool is_as_found(const std::string& name) const;
  [[nodiscard]] bool swap_in(const std::string& draft) const;
  [[noreturn]] void die_of(int cause) const;

  std::string path_;
  int folder_;
  std::string name_;
  bool exists_ = false;
  struct stat facts_{};
};

}  // namespace engine::sandbox::helper

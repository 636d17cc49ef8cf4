#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace engine::sandbox::helper {

/// The git object id of the first `size` bytes of an open file. Empty if they cannot all be read.
std::string object_id_of(int file, std::uint64_t size);

/// The content of files, as loose objects of the git repository in the checkpoints folder. They are written
/// here without git, because a program waits while its files are copied.
class CopyStore {
 public:
  static constexpr std::string_view draft_prefix = "draft-";

  /// Blocks garbage collection until it is destroyed. A recorder holds one from making a copy until its log
  /// names that copy.
  class Lock {
   public:
    /// `how` is LOCK_SH, or LOCK_EX for the collector.
    Lock(const CopyStore& store, int how);
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock();

   private:
    int folder_;
  };

  /// `folder` stays open. No more than `max_bytes` are copied in all.
  CopyStore(int folder, std::uint64_t max_bytes) : folder_(folder), bytes_left_(max_bytes) {}

  /// As `object_id_of`, and keeps a copy if there is room for one.
  std::string add(int file, std::uint64_t size);
  /// Nothing if there is no such loose object, or it is damaged.
  [[nodiscard]] std::optional<std::string> read(const std::string& id) const;
  [[nodiscard]] bool has(const std::string& id) const;
  /// Syncs the copies that were added.
  void sync();

 private:
  [[nodiscard]] bool has_room_for(std::uint64_t size) const;
  void publish(const std::string& draft, const std::string& id);

  int folder_;
  std::uint64_t bytes_left_;
  std::vector<std::string> unsynced_;
};

}  // namespace engine::sandbox::helper

#pragma once

#include <memory>

#include "base/async.hpp"
#include "brain/database.hpp"

namespace engine::brain {

class SpaceReclaimer {
 public:
  virtual ~SpaceReclaimer() = default;

  /// Whether the Engine can free disk space by itself now, so that the reserve is needed only until it has.
  [[nodiscard]] virtual bool can_reclaim_space() const = 0;
};

/// Disk space that is held for the brain, in a file beside it. Deleting needs space before it frees
/// any, and a command can fill a disk sooner than anything could stop it. So while this object exists, a
/// write of the brain that finds the disk full may take space from the file and try again.
///
/// Half of the reserve is kept for deleting. Make it before the brain is opened, and only once in a process.
class DiskReserve {
 public:
  DiskReserve(const Executor& executor, const fs::path& brain);
  DiskReserve(const DiskReserve&) = delete;
  DiskReserve& operator=(const DiskReserve&) = delete;
  ~DiskReserve();

  /// Fills the reserve, and keeps it filled as the brain grows. Before this call any write may use the
  /// reserve. After it, a write may do so only while `reclaimer` can reclaim space.
  void start(const SpaceReclaimer& reclaimer);

  /// Opens the whole reserve, until the result is destroyed.
  [[nodiscard]] std::shared_ptr<void> open_for_deleting();

  /// As it was when the reserve was last filled.
  [[nodiscard]] bool is_disk_low() const { return is_disk_low_; }

 private:
  class Vfs;

  /// Releases part of the reserve for a write that has failed. Returns false if no more may be released.
  bool draw();
  void count_written(std::uint64_t bytes);
  [[nodiscard]] std::uint64_t size() const;
  bool shrink_to(std::uint64_t bytes);
  void refill();

  fs::path brain_;
  fs::path file_;
  std::unique_ptr<Vfs> vfs_;
  const SpaceReclaimer* reclaimer_ = nullptr;
  Alarm refill_;
  /// The most that the file has held.
  std::uint64_t full_size_;
  std::uint64_t written_since_refill_ = 0;
  int deletions_ = 0;
  bool is_disk_low_ = false;
};

}  // namespace engine::brain

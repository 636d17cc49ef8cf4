#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "sandbox/launcher.hpp"

namespace engine::sandbox {

/// Keeps one task's /tmp and home within their limit, and out of the disk's margin, while its commands run.
/// When they grow too large, it ends the commands and takes back what was added since one last started or
/// ended.
class ScratchGuard : public std::enable_shared_from_this<ScratchGuard> {
 public:
  ScratchGuard(std::shared_ptr<Launcher> launcher, fs::path folder)
      : launcher_(std::move(launcher)), folder_(std::move(folder)) {}

  /// Call it before a command starts, and hold the result while that runs. Null once `overfull` has stopped.
  Async<std::shared_ptr<void>> enter();
  /// Call it after a command has ended. It returns once any trimming is done.
  Async<> settle();
  /// Requested when the commands must end. The guard cannot be used again.
  [[nodiscard]] std::stop_token overfull() const { return overfull_.get_token(); }
  /// Why, and what was removed.
  [[nodiscard]] const std::string& explanation() const { return explanation_; }

  /// Checks the folders if the disk has lost enough space to call for it, or if `is_due`.
  Async<> check(bool is_due = false);

  /// Trims the folders if the Engine was killed while a command was filling them.
  static Async<> recover(std::shared_ptr<Launcher> launcher, fs::path folder);

 private:
  void take_baseline();
  Async<> stop_and_trim(std::string baseline, std::uint64_t excess, std::string cause);

  std::shared_ptr<Launcher> launcher_;
  fs::path folder_;
  int commands_ = 0;
  /// As helper/folder_growth.hpp describes it.
  std::string baseline_;
  std::uint64_t available_at_baseline_ = 0;
  std::uint64_t available_at_check_ = 0;
  std::stop_source overfull_;
  bool is_trimming_ = false;
  std::string explanation_;
  Signal changed_;
};

}  // namespace engine::sandbox
